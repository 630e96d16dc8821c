/* Preloaded into a process, this shifts its wall clock by the seconds in the file $DRILL_CLOCK.
 * libfaketime 0.9.10 would do, but it breaks Python's time.sleep. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <fcntl.h>
#include <semaphore.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

static int (*real)(clockid_t, struct timespec *);
static volatile int64_t *shift;

__attribute__((constructor)) static void start(void) {
    int file = open(getenv("DRILL_CLOCK"), O_RDONLY);
    shift = mmap(NULL, sizeof *shift, PROT_READ, MAP_SHARED, file, 0);
    close(file);
    real = dlsym(RTLD_NEXT, "clock_gettime");
}

int clock_gettime(clockid_t clock, struct timespec *now) {
    if (!real) start();
    int failed = real(clock, now);
    if (!failed && clock == CLOCK_REALTIME) now->tv_sec += *shift;
    return failed;
}

/* Some builds of Python time their locks by the wall clock, and the kernel's is not shifted. */
int sem_timedwait(sem_t *semaphore, const struct timespec *until) {
    struct timespec unshifted = {until->tv_sec - *shift, until->tv_nsec};
    return sem_clockwait(semaphore, CLOCK_REALTIME, &unshifted);
}

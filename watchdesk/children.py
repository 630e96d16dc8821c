"""A process that is restarted when it dies, and that ends with its supervisor."""

import os
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass

# Long enough for most calls to finish. One that does not is left `unknown`, never repeated.
STOP_SECONDS = 8
LONGEST_RESTART_PAUSE = 30.0
SUPERVISED = "WATCHDESK_SUPERVISED"


@dataclass
class Child:
    name: str
    # A module to run, and its arguments.
    arguments: list[str]
    process: subprocess.Popen[bytes] | None = None
    started: float = 0.0
    pause: float = 0.0
    not_before: float = 0.0

    def keep_running(self) -> None:
        if self.process and self.process.poll() is not None:
            # One that dies at once is tried less and less often.
            died_young = time.monotonic() - self.started < 5
            self.pause = min(self.pause * 2 + 0.25, LONGEST_RESTART_PAUSE) if died_young else 0.0
            self.not_before = time.monotonic() + self.pause
            print(f"{self.name} ended ({self.process.returncode}); restarting.", file=sys.stderr)
            self.kill()
        if self.process is None and time.monotonic() >= self.not_before:
            self.started = time.monotonic()
            # In a group of its own, Ctrl-C reaches it only through us, and once.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", *self.arguments],
                stdin=subprocess.PIPE,
                # glibc would give each thread a heap, and each would grow to its own peak.
                env={"MALLOC_ARENA_MAX": "1", **os.environ, SUPERVISED: "1"},
                process_group=0,
            )

    def kill(self) -> None:
        """End it and anything that it left behind."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


def end_with_supervisor() -> None:
    """In a child: should the supervisor be killed outright, do not live on unseen."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()


def stop(children: list[Child]) -> None:
    running = [child.process for child in children if child.process]
    for process in running:
        process.terminate()
    until = time.monotonic() + STOP_SECONDS
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, until - time.monotonic()))
    for child in children:
        child.kill()

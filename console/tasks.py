import time
from threading import Semaphore

from celery import shared_task

from common.wake import repeat
from console.notify import deliveries, heartbeat, news, paging

# A batch has a fixed cost, so after a small one it pays to let the next fill.
FILLING_SECONDS = 0.3
_spreading, _delivering = Semaphore(1), Semaphore(4)


@shared_task(name="console.notify")
def notify() -> None:
    def step() -> bool:
        paging.sweep()
        handled = news.spread()
        if 0 < handled < news.BATCH // 2:
            time.sleep(FILLING_SECONDS)
        return bool(handled)

    repeat(step, threads=_spreading)


@shared_task(name="console.deliver")
def deliver() -> None:
    repeat(deliveries.send_next, threads=_delivering)


@shared_task(name="console.heartbeat")
def beat() -> None:
    heartbeat.beat()

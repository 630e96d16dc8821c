from threading import Semaphore

from celery import shared_task

from common.wake import repeat
from console.notify import deliveries, heartbeat, news, paging

_spreading, _delivering = Semaphore(1), Semaphore(4)


@shared_task(name="console.notify")
def notify() -> None:
    def step() -> bool:
        paging.sweep()
        return news.spread()

    repeat(step, threads=_spreading)


@shared_task(name="console.deliver")
def deliver() -> None:
    repeat(deliveries.send_next, threads=_delivering)


@shared_task(name="console.heartbeat")
def beat() -> None:
    heartbeat.beat()

from threading import Semaphore

from celery import shared_task

from common.wake import repeat
from watchdesk.erasure import retention

_erasing = Semaphore(1)


@shared_task(name="watchdesk.erase_expired")
def erase_expired() -> None:
    def step() -> bool:
        retention.sweep()
        return False

    repeat(step, threads=_erasing)

from threading import Semaphore

from celery import shared_task

from common.wake import repeat
from triage import claims

_timing = Semaphore(1)


@shared_task(name="triage.keep_time")
def keep_time() -> None:
    repeat(claims.keep_time, threads=_timing, pause=0.05)

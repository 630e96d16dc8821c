from threading import Semaphore

from celery import shared_task

from common.wake import repeat
from triage import claims, listening

_timing = Semaphore(1)


@shared_task(name="triage.keep_time")
def keep_time() -> None:
    repeat(claims.keep_time, threads=_timing, pause=0.05)


@shared_task(name="triage.watch_sources")
def watch_sources() -> None:
    listening.sweep()

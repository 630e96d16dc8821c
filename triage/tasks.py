from threading import Semaphore

from celery import shared_task

from common import statistics
from common.wake import repeat
from triage import claims, indexing, listening
from triage.models import Alert, Case

_timing, _indexing = Semaphore(1), Semaphore(1)


@shared_task(name="triage.keep_time")
def keep_time() -> None:
    repeat(claims.keep_time, threads=_timing, pause=0.05)


@shared_task(name="triage.watch_sources")
def watch_sources() -> None:
    listening.sweep()


@shared_task(name="triage.index")
def index() -> None:
    repeat(lambda: indexing.step() and indexing.is_behind(), threads=_indexing)


@shared_task(name="triage.refresh_statistics")
def refresh_statistics() -> None:
    statistics.refresh_if_grown(Case, Alert)

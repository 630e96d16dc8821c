import threading
import time

from celery import shared_task

from agents import pipeline
from common.wake import stopping

# SQLite has no queue for its one writer: those who wait look in now and then. Without a pause
# between batches, senders and analysts would seldom find it free.
PAUSE_SECONDS = 0.02

_draining = threading.Lock()


@shared_task(name="agents.triage")
def triage() -> None:
    # A second thread would only wait for the first, and keep a deadline's task from running.
    if not _draining.acquire(blocking=False):
        return
    try:
        while not stopping.is_set() and pipeline.step():
            time.sleep(PAUSE_SECONDS)
    finally:
        _draining.release()


@shared_task(name="agents.release_late")
def release_late() -> None:
    pipeline.release_late()

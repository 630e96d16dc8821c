import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from celery import shared_task

from agents import pipeline
from agents.router import routing
from common.wake import stopping

# SQLite has no queue for its one writer: those who wait look in now and then. Without a pause
# between batches, senders and analysts would seldom find it free.
PAUSE_SECONDS = 0.02

_draining, _routing = threading.Lock(), threading.Lock()


@contextmanager
def _alone(lock: threading.Lock) -> Iterator[bool]:
    """A second thread would only wait for the first, and keep other tasks from running."""
    alone = lock.acquire(blocking=False)
    try:
        yield alone
    finally:
        if alone:
            lock.release()


@shared_task(name="agents.triage")
def triage() -> None:
    with _alone(_draining) as alone:
        while alone and not stopping.is_set() and pipeline.step():
            time.sleep(PAUSE_SECONDS)


@shared_task(name="agents.route")
def route() -> None:
    with _alone(_routing) as alone:
        while alone and not stopping.is_set() and routing.step():
            pass


@shared_task(name="agents.release_late")
def release_late() -> None:
    pipeline.judge_expired()
    pipeline.release_late()

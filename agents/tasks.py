from threading import Semaphore

from celery import shared_task

from agents import pipeline
from agents.router import routing
from common.wake import repeat

# SQLite has no queue for its one writer: those who wait look in now and then. Without a pause
# between batches, senders and analysts would seldom find it free.
PAUSE_SECONDS = 0.02

_triaging, _routing = Semaphore(1), Semaphore(1)


@shared_task(name="agents.triage")
def triage() -> None:
    repeat(pipeline.step, threads=_triaging, pause=PAUSE_SECONDS)


@shared_task(name="agents.route")
def route() -> None:
    repeat(routing.step, threads=_routing)


@shared_task(name="agents.release_late")
def release_late() -> None:
    pipeline.judge_expired()
    pipeline.release_late()

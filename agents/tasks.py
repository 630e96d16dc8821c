import time
from threading import Semaphore

from celery import shared_task

from agents import pipeline, working
from agents.investigator import proposing, starting
from agents.router import routing
from agents.runbooks import upkeep
from agents.tools import lookups, servers
from common.wake import repeat

# A batch has a fixed cost, so after a small one it pays to let the next fill.
FILLING_SECONDS = 0.15
_triaging, _routing = Semaphore(1), Semaphore(1)
_looking_up, _listing, _indexing = Semaphore(4), Semaphore(1), Semaphore(1)
_working = Semaphore(starting.AT_ONCE)


@shared_task(name="agents.triage")
def triage() -> None:
    def step() -> bool:
        done = pipeline.step()
        if done and not pipeline.is_behind():
            time.sleep(FILLING_SECONDS)
        return done

    repeat(step, threads=_triaging)


@shared_task(name="agents.route")
def route() -> None:
    repeat(routing.step, threads=_routing)


@shared_task(name="agents.release_late")
def release_late() -> None:
    pipeline.in_turn(pipeline.judge_expired, pipeline.release_late)


@shared_task(name="agents.work")
def work() -> None:
    repeat(working.step, threads=_working)


@shared_task(name="agents.follow_proposals")
def follow_proposals() -> None:
    proposing.follow_decisions()


@shared_task(name="agents.look_up")
def look_up() -> None:
    repeat(lookups.fetch_next, threads=_looking_up)


@shared_task(name="agents.list_tools")
def list_tools() -> None:
    repeat(servers.list_next, threads=_listing)


@shared_task(name="agents.forget_lookups")
def forget_lookups() -> None:
    lookups.forget_old()


@shared_task(name="agents.index_runbooks")
def index_runbooks() -> None:
    repeat(upkeep.step, threads=_indexing)

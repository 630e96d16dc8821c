from threading import Semaphore

from celery import shared_task

from approvals import deadlines, execution
from common.wake import repeat

_executing, _enforcing = Semaphore(6), Semaphore(1)


@shared_task(name="approvals.execute")
def execute() -> None:
    repeat(execution.execute_next, threads=_executing)


@shared_task(name="approvals.enforce_deadlines")
def enforce_deadlines() -> None:
    repeat(deadlines.sweep, threads=_enforcing)

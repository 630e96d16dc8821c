from celery import shared_task

from approvals import deadlines, execution
from common.wake import stopping


@shared_task(name="approvals.execute")
def execute() -> None:
    while not stopping.is_set() and execution.execute_next():
        pass


@shared_task(name="approvals.enforce_deadlines")
def enforce_deadlines() -> None:
    deadlines.sweep()

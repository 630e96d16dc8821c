"""The moves that a run can make: start, be taken, gain steps, and end."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from operator import attrgetter
from typing import Any

from django.db import transaction
from django.db.models import F, QuerySet

from agents import asking
from agents.contracts import Answer
from agents.models import Ending, Kind, Run, RunState, Status, Step
from agents.models.runs import team_under
from agents.runtime import model
from agents.runtime.role import Contract, Role
from common import bulk, clock
from common.prepared import prepared, replanned
from common.text import shorten
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import lifecycle

# For a step's own bookkeeping. A call out extends the lease by its time-out.
GRACE = timedelta(seconds=10)
# Added to a priority, it comes before any case that nobody is waiting on.
SOMEONE_WAITS = 100
STEP_FIELDS = [field.attname for field in Step._meta.concrete_fields if not field.primary_key]


class Lost(Exception):
    """Another worker has the run now."""


class Outcome(Answer):
    """What is kept of a run among its case's findings."""

    run: int


def start(role: Role, opening: Sequence[Step], **fields: Any) -> Run:
    """Call it inside a transaction."""
    run = Run.objects.create(
        agent=role.name,
        model=role.model,
        instructions=role.system,
        edition=role.edition,
        steps_left=role.steps,
        started_at=clock.now(),
        due_at=clock.now(),
        **fields,
    )
    add(run, *opening)
    wake("agents.work")
    return run


def take_next(team_of: Run | None = None) -> Run | None:
    """The most important that is due, unless paused: of one team, or else of all but trials."""
    now = clock.now()
    due = _due(now, team_of.top_id if team_of else 0, of_a_team=bool(team_of))
    if not due or model.pause():
        return None
    for pk, lease in due:
        taken = Run.objects.filter(pk=pk, lease=lease, due_at__lte=now).update(
            lease=lease + 1, due_at=clock.now() + GRACE, attempts=F("attempts") + 1
        )
        if taken:
            (run,) = _with_id(pk)
            run.lease = lease + 1
            return run
    return None


@replanned
def _due(now: datetime, top_id: int, *, of_a_team: bool) -> QuerySet[Run, tuple[int, int]]:
    """Older teams come first, so that each gets to its end."""
    runs = team_under(top_id) if of_a_team else Run.objects.filter(is_trial=False)
    return runs.filter(due_at__lte=now).order_by("-priority", "pk").values_list("pk", "lease")[:10]


@prepared
def _with_id(run_id: int) -> QuerySet[Run]:
    return Run.objects.filter(pk=run_id).select_related("case", "queue", "asker", "root")


@replanned
def steps_of(run_id: int) -> QuerySet[Step]:
    return Step.objects.filter(run=run_id)


def change(run: Run, **changes: object) -> None:
    if not Run.objects.filter(pk=run.pk, lease=run.lease).update(**changes):
        raise Lost
    for name, value in changes.items():
        setattr(run, name, value)


def hold(run: Run, span: timedelta, **changes: object) -> None:
    change(run, due_at=clock.now() + span + GRACE, **changes)


def add(run: Run, *steps: Step) -> None:
    """The objects get no ids, so read the steps again to cite them."""
    for step in steps:
        step.run, step.at = run, clock.now()
    bulk.insert(Step, STEP_FIELDS, map(attrgetter(*STEP_FIELDS), steps))


@transaction.atomic
def record(run: Run, *steps: Step, **changes: object) -> None:
    change(run, attempts=0, **changes)
    add(run, *steps)


def pass_on(run: Run, *steps: Step, **changes: object) -> None:
    """Record, and release at once."""
    record(run, *steps, due_at=clock.now(), **changes)


def release(run: Run, *, after: timedelta = timedelta()) -> None:
    change(run, due_at=clock.now() + after)


def finish(run: Run, role: Role, answer: Contract, receipt: Step) -> None:
    _end(
        run,
        role,
        receipt,
        attempts=0,
        status=answer.status.value,
        reason=Ending.FINISHED.value,
        summary=answer.summary,
        advice=answer.advice,
        answer_json=answer.model_dump_json(),
    )


def stop(run: Run, role: Role, ending: Ending, detail: str = "") -> None:
    """It keeps what it has: its results, and an earlier answer if it was revising one."""
    has_results = run.steps.filter(kind=Kind.RESULT).exclude(call_id="").exists()
    has_something = has_results or run.answer or run.children.exists()
    _end(
        run,
        role,
        status=(Status.PARTIAL if has_something else Status.ABSTAINED).value,
        reason=ending.value,
        summary=shorten(f"{ending.label} {detail}".strip(), 1_000),
        advice="",
    )


def _end(run: Run, role: Role, *steps: Step, **changes: object) -> None:
    with lifecycle.changing_cases():
        change(run, state=RunState.ENDED.value, due_at=None, answered_at=clock.now(), **changes)
        add(run, *steps)
        vars(run).pop("answer", None)
        if run.parent_id:
            waiting = Run.objects.filter(pk=run.parent_id, state=RunState.WORKING, due_at=None)
            waiting.update(due_at=clock.now())
            wake("agents.work")
        elif not run.is_trial:
            _publish(run, role)
            role.conclude(run)


def _publish(run: Run, role: Role) -> None:
    if run.case_id is None or run.is_private:
        return
    outcome = Outcome(
        version=role.contract.version,
        status=Status(run.status),
        reason=run.reason,
        summary=run.summary,
        confidence=(json.loads(run.answer_json) or {}).get("confidence", 0),
        run=run.pk,
    )
    asking.keep([(run.case_id, role.name, outcome)])
    said = run.advice or (run.status if run.reason == Ending.FINISHED else run.reason)
    trail.record(
        trail.draft(
            Event.RUN_ENDED,
            queue_id=run.queue_id,
            case_id=run.case_id,
            agent=role.name,
            outcome=said,
            run=run.pk,
        )
    )

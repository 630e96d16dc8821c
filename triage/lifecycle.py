"""The moves that a case can make, shared by the gate and by people."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from accounts.models import User
from common import bulk, clock
from common.locks import exclusive
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage.models import Case
from triage.vocabulary import ReasonCode, State

# All that changes after a case has started.
FIELDS = (
    "title claimed_version "
    "entities search_text severity criticality priority alert_count first_seen last_seen "
    "resolved_at state queued_at version due_at judged_version memo guard claimed_by_id "
    "verdict verdict_by_id verdict_at answered_version closed_at closer reason_code reason"
).split()


def changing_cases() -> AbstractContextManager[None]:
    """The transaction in which to read cases afresh and change them. One runs at a time."""
    return exclusive("cases")


def save(cases: Sequence[Case]) -> None:
    for case in cases:
        case.rank()
    bulk.save(cases, FIELDS)


def close(case: Case, code: ReasonCode, reason: str, *, closer: str = "") -> None:
    case.state, case.closed_at, case.queued_at = State.CLOSED.value, clock.now(), None
    case.closer, case.reason_code, case.reason = closer, code.value, reason
    case.guard, case.claimed_by_id, case.due_at = "", None, None
    case.version += 1


def put_in_queue(case: Case) -> None:
    case.state, case.closed_at = State.OPEN.value, None
    case.queued_at = case.queued_at or clock.now()
    case.closer = case.reason_code = case.reason = ""
    case.version += 1


def entry(
    event: Event, case: Case, *, actor: User | None = None, why: str = "", **data: object
) -> trail.Draft:
    return trail.draft(
        event,
        actor=actor,
        queue_id=case.queue_id,
        case_id=case.pk,
        proposal_id=None,
        why=why,
        **data,
    )


def judge_waiting_again() -> None:
    """Rules or assets have changed, so the agents' word on what still waits may be outdated."""
    with changing_cases():
        Case.objects.filter(state=State.OPEN, due_at=None).update(due_at=clock.now())
    wake("agents.triage")

"""The moves that a case can make, shared by the gate and by people."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from django.db.models import QuerySet

from accounts.models import User
from common import bulk, clock
from common.locks import exclusive
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import figures
from triage.models import Case
from triage.vocabulary import Change, ReasonCode, State

# What the gate and people change. Grouping changes the rest.
FIELDS = (
    "criticality priority state queued_at version due_at judged_version memo rejudge_at_count "
    "rejudge_at advised guard claimed_by_id claimed_version verdict verdict_by_id verdict_at "
    "answered_version closed_at closer reason_code reason sampled_closer sampled_on audit_chance "
    "closings changes claimed_until snoozed_until respond_by awaits_response is_late wake_at "
    "lead_id member_count members_priority counted_as is_near_a_miss era"
).split()


def changing_cases() -> AbstractContextManager[None]:
    """The transaction in which to read cases afresh and change them. One runs at a time."""
    return exclusive("cases")


def save(cases: Sequence[Case]) -> None:
    for case in cases:
        case.derive()
    figures.recount(cases)
    bulk.save([case for case in cases if not case._state.adding], FIELDS)
    bulk.create([case for case in cases if case._state.adding])


def close(case: Case, code: ReasonCode, reason: str, *, closer: str = "") -> None:
    case.state, case.closed_at, case.queued_at = State.CLOSED.value, clock.now(), None
    case.closer, case.reason_code, case.reason = closer, code.value, reason
    case.guard, case.due_at, case.rejudge_at, case.changes = "", None, None, 0
    case.claimed_by_id = case.claimed_until = case.snoozed_until = None
    case.awaits_response = case.is_late = False
    case.version += 1


def put_in_queue(case: Case) -> None:
    if case.state != State.OPEN:
        case.note(Change.REOPENED if case.is_closed else Change.QUEUED)
    if case.is_closed:
        start_clock(case)
    case.state, case.closed_at = State.OPEN.value, None
    case.queued_at = case.queued_at or clock.now()
    case.closer = case.reason_code = case.reason = ""
    case.version += 1


def start_clock(case: Case) -> None:
    case.respond_by = clock.now() + case.queue.response_time(case.severity)
    case.awaits_response, case.is_late = not case.lead_id, False


def attend(case: Case, owner: User | None, *, lasting: bool = True) -> None:
    """A person has the case in hand, which stops its clock."""
    case.claimed_by, case.snoozed_until = owner, None
    case.claimed_until = None if lasting else clock.now() + case.queue.claim_lasts
    case.awaits_response = case.is_late = False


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


def judge_again(cases: QuerySet[Case]) -> None:
    """Something has changed that the agents' word on `cases` rested on."""
    with changing_cases():
        if cases.filter(due_at=None, source__isnull=False).update(due_at=clock.now()):
            wake("agents.triage")


def waiting() -> QuerySet[Case]:
    return Case.objects.filter(closed_at=None)


def in_line() -> QuerySet[Case]:
    """What a queue's list shows. The other open cases are snoozed, or merged into one of these."""
    return waiting().filter(lead=None, snoozed_until=None)

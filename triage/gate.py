"""The one place that decides whether a case may close with no person."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from common import clock
from trail import services as trail
from trail.events import Event
from triage import audits, lifecycle
from triage.assets import AssetFact
from triage.models import Case
from triage.vocabulary import Criticality, Guard, ReasonCode, State, Verdict


@dataclass(frozen=True, slots=True)
class Closer:
    """Something that wants a case closed, and what the gate must know about it."""

    code: ReasonCode
    name: str
    reason: str
    review_by: date | None = None
    # The critical assets that a person wrote it for, case-folded.
    written_for: frozenset[str] = frozenset()
    flapping: bool = False
    contradicted: bool = False


@dataclass(frozen=True, slots=True)
class Judgement:
    """All that the agents found about one case."""

    case: Case
    closers: Sequence[Closer] = ()
    assets: Sequence[AssetFact] = ()
    # Set where the agents' findings are not to be relied on.
    doubt: Guard | None = None


def refusal(judgement: Judgement, closer: Closer) -> Guard | None:
    """The guard that stops `closer` from closing the case, or None if it may."""
    case = judgement.case
    if case.verdict == Verdict.REAL:
        return Guard.REAL
    if case.claimed_by_id:
        return Guard.CLAIMED
    if judgement.doubt:
        return judgement.doubt
    for asset in judgement.assets:
        critical = asset.criticality == Criticality.CRITICAL
        if critical and asset.name.casefold() not in closer.written_for:
            return Guard.CRITICAL_ASSET
    if closer.flapping:
        return Guard.FLAPPING
    if closer.contradicted:
        return Guard.CONTRADICTED
    if closer.review_by and closer.review_by < clock.now().date():
        return Guard.RULE_OVERDUE
    return None


def settle(judgements: Sequence[Judgement]) -> set[int]:
    """Close each case or leave it to a person. Returns the ids of those whose standing changed.

    Call it inside `changing_cases()`.
    """
    entries: list[trail.Draft] = []
    closed = []
    for judgement in judgements:
        case = judgement.case
        refusals = [(closer, refusal(judgement, closer)) for closer in judgement.closers]
        allowed = [closer for closer, guard in refusals if guard is None]
        if not allowed:
            entries += _leave_to_a_person(
                case, *(refusals[0] if refusals else (None, judgement.doubt))
            )
        elif case.closer not in {closer.name for closer in allowed}:
            closer = allowed[0]
            lifecycle.close(case, closer.code, closer.reason, closer=closer.name)
            closed.append(case)
            entries.append(
                lifecycle.entry(Event.CASE_AUTO_CLOSED, case, why=closer.reason, closer=closer.name)
            )
        if judgement.assets:
            case.criticality = judgement.assets[0].criticality
        case.due_at, case.judged_version = None, case.version
    lifecycle.save([judgement.case for judgement in judgements])
    trail.record(*entries, *audits.draw(closed))
    return {each.entry.case_id for each in entries if each.entry.case_id}


def _leave_to_a_person(case: Case, closer: Closer | None, guard: Guard | None) -> list[trail.Draft]:
    entries = []
    if case.is_closed:
        why = f"New alerts came, and {case.closer} no longer covers the case."
        if case.reason_code == ReasonCode.SOURCE_RESOLVED and closer is None:
            why = "It fired again."
        entries.append(
            lifecycle.entry(Event.CASE_REOPENED, case, why=guard.label if guard else why)
        )
    elif case.state == State.NEW:
        entries.append(lifecycle.entry(Event.CASE_QUEUED, case))
    if case.state != State.OPEN:
        lifecycle.put_in_queue(case)
    if guard and guard != case.guard:
        why = f"{guard.label} It would have closed: {closer.reason}" if closer else guard.label
        wanted = closer.name if closer else ""
        entries.append(lifecycle.entry(Event.CASE_HELD, case, why=why, guard=guard, closer=wanted))
    case.guard = guard.value if guard else ""
    return entries

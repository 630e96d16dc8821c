"""The one place that decides whether a case may close with no person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from operator import attrgetter

from common import clock
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from triage.assets import AssetFact
from triage.models import Case
from triage.sampling import Sample
from triage.standing import Standings
from triage.vocabulary import EARNED, Criticality, Guard, ReasonCode, Severity, State, Verdict

# For each step that severity and criticality are above medium. With no real verdict against it, a
# pattern reaches these after 2, 5, 11 and 24 noise verdicts. One verdict gives only 0.67.
CONFIDENCE_NEEDED = (0.70, 0.85, 0.92, 0.96)


@dataclass(frozen=True, slots=True)
class Closer:
    """Something that wants a case closed, and what the gate must know about it."""

    code: ReasonCode
    name: str
    reason: str
    confidence: float = 1.0
    # What its own agent, or the coordinator, saw that speaks against it.
    objection: Guard | None = None
    review_by: date | None = None
    # The critical assets that a person wrote it for, case-folded.
    written_for: frozenset[str] = frozenset()
    # Past this time it no longer covers a case that still fires.
    until: datetime | None = None
    # Up to this many alerts, more of the same would not change a learned one's mind.
    holds_to: int = 0

    @property
    def is_learned(self) -> bool:
        return self.code in EARNED


@dataclass(frozen=True, slots=True)
class Judgement:
    """All that the agents found about one case."""

    case: Case
    closers: Sequence[Closer] = ()
    assets: Sequence[AssetFact] = ()
    # Set where the agents' findings are not to be relied on.
    doubt: Guard | None = None


def confidence_needed(case: Case) -> float:
    steps = max(0, case.severity - Severity.MEDIUM) + max(0, case.criticality - Criticality.MEDIUM)
    return CONFIDENCE_NEEDED[min(steps, len(CONFIDENCE_NEEDED) - 1)]


def bars(assets: Sequence[AssetFact], written_for: frozenset[str]) -> bool:
    """Whether one of `assets` is critical, and not among those that the closer was written for."""
    return any(
        asset.criticality == Criticality.CRITICAL and asset.name.casefold() not in written_for
        for asset in assets
    )


def refusal(judgement: Judgement, closer: Closer, standings: Standings) -> Guard | None:
    """The guard that stops `closer` from closing the case, or None if it may."""
    case, now = judgement.case, clock.now()
    if case.verdict == Verdict.REAL:
        return Guard.REAL
    if case.claimed_by_id:
        return Guard.CLAIMED
    if case.is_merged:
        return Guard.MERGED
    if standings.is_under_attack(case):
        return Guard.INTRUSION
    # No other closer may take the place of the one that missed: a person must look.
    if case.is_near_a_miss:
        return Guard.NEAR_MISS
    if judgement.doubt:
        return judgement.doubt
    if bars(judgement.assets, closer.written_for):
        return Guard.CRITICAL_ASSET
    if standings.is_suspended(case, closer.name):
        return Guard.SUSPENDED
    if closer.objection:
        return closer.objection
    if closer.review_by and closer.review_by < now.date():
        return Guard.RULE_OVERDUE
    if closer.until and closer.until <= now:
        return Guard.LASTING if closer.is_learned else Guard.WINDOW_ENDED
    if closer.confidence < confidence_needed(case):
        return Guard.UNPROVEN
    queue = standings.queues[case.queue_id]
    if queue.closing_stopped:
        return Guard.STOPPED
    if closer.is_learned and not queue.learned_closing:
        return Guard.ADVISING
    if closer.is_learned and case.queue_id in standings.paused:
        return Guard.AUDITS_UNANSWERED
    return None


def settle(judgements: Sequence[Judgement]) -> set[int]:
    """Close each case or leave it to a person. Returns the ids of those whose standing changed.

    Call it inside `changing_cases()`.
    """
    cases, sample = [judgement.case for judgement in judgements], Sample()
    entries = _decide(judgements, sample)
    changed = {case.pk for case in cases if case._state.adding}
    lifecycle.save(cases)
    trail.record(*entries, *sample.draw())
    return changed | _cases_in(entries)


def give_up_on(cases: Iterable[Case], guard: Guard) -> None:
    """Leave `cases` to people, with no word from the agents. Call it inside `changing_cases()`."""
    judgements = [Judgement(case, doubt=guard) for case in cases]
    for each in judgements:
        each.case.memo = {}
    settle(judgements)


def hold_if_near_a_miss(case: Case) -> None:
    """For a case that a person answers or reopens before the miss's review gets to it."""
    if Standings([case], set()).near_a_miss:
        case.is_near_a_miss = True


def would_change(judgements: Sequence[Judgement]) -> set[int]:
    """The ids of the open cases that `settle` would change for people.

    It writes nothing and needs no lock, but the objects are not fit to be saved afterwards.
    """
    shown = attrgetter("case.criticality", "case.advised", "case.guard")
    before = list(map(shown, judgements))
    changed = _cases_in(_decide(judgements, Sample()))
    pairs = zip(judgements, before, strict=True)
    return changed | {each.case.pk for each, was in pairs if shown(each) != was}


def _cases_in(entries: Sequence[trail.Draft]) -> set[int]:
    return {each.entry.case_id for each in entries if each.entry.case_id}


def _decide(judgements: Sequence[Judgement], sample: Sample) -> list[trail.Draft]:
    cases = [judgement.case for judgement in judgements]
    standings = Standings(cases, {closer.name for each in judgements for closer in each.closers})
    entries: list[trail.Draft] = []
    for judgement in judgements:
        case = judgement.case
        if judgement.assets:
            case.criticality = judgement.assets[0].criticality
        if judgement.doubt == Guard.NEAR_MISS or case.pk in standings.near_a_miss:
            case.is_near_a_miss = True
            judgement = Judgement(case, doubt=Guard.NEAR_MISS)
        refusals = [(each, refusal(judgement, each, standings)) for each in judgement.closers]
        if allowed := [closer for closer, guard in refusals if guard is None]:
            # Grouping goes by the kind of closer, so that must not depend on which came first.
            closer = min(
                allowed, key=lambda c: (c.code == ReasonCode.SOURCE_RESOLVED, c.name != case.closer)
            )
            case.era = standings.queues[case.queue_id].era
            entries += _close(case, closer, standings.audit_chance(case, closer.name), sample)
        else:
            if case.is_auto_closed:
                case.queue = standings.queues[case.queue_id]
                sample.remove(case)
            case.advised = any(guard == Guard.ADVISING for _, guard in refusals)
            first = refusals[0] if refusals else (None, judgement.doubt)
            entries += _leave_to_a_person(case, *first)
        case.due_at, case.judged_version = None, case.version
    return entries


def _close(case: Case, closer: Closer, chance: float, sample: Sample) -> list[trail.Draft]:
    entries = []
    if case.closer != closer.name or chance > case.audit_chance:
        lifecycle.close(case, closer.code, closer.reason, closer=closer.name)
        sample.add(case, chance)
        entries.append(
            lifecycle.entry(Event.CASE_AUTO_CLOSED, case, why=closer.reason, closer=closer.name)
        )
    case.advised = False
    case.rejudge_at_count = 1 + (closer.holds_to if closer.is_learned else 0)
    case.rejudge_at = closer.until
    return entries


def _leave_to_a_person(case: Case, closer: Closer | None, guard: Guard | None) -> list[trail.Draft]:
    entries = []
    guard = Guard.NEAR_MISS if case.is_near_a_miss else guard
    if case.is_closed:
        why = f"It was judged again, and {case.closer} no longer covers it."
        if case.reason_code == ReasonCode.SOURCE_RESOLVED and closer is None:
            why = "It fired again."
        why = guard.label if guard else why
        entries.append(lifecycle.entry(Event.CASE_REOPENED, case, why=why))
    elif case.state == State.NEW and not case._state.adding:
        # One that is judged before it is first written starts in the queue.
        entries.append(lifecycle.entry(Event.CASE_QUEUED, case))
    if case.state != State.OPEN:
        lifecycle.put_in_queue(case)
    if guard and guard != case.guard:
        why = f"{guard.label} For closing it: {closer.reason}" if closer else guard.label
        wanted = closer.name if closer else ""
        entries.append(lifecycle.entry(Event.CASE_HELD, case, why=why, guard=guard, closer=wanted))
    case.guard = guard.value if guard else ""
    # It is before people already. Only the advice could change, and not with every alert.
    case.rejudge_at_count = 2 * case.alert_count
    case.rejudge_at = None
    return entries

"""People's answers on a case. What is said of a lead is said of the cases merged into it."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from django.utils.translation import gettext

from accounts.models import User
from common import clock
from common.errors import Conflict
from common.text import written
from trail import services as trail
from trail.events import Event
from triage import audits, autonomy, gate, grouping, lessons, lifecycle, requests, rights, selectors
from triage.models import Case
from triage.vocabulary import Change, ReasonCode, Verdict

# Long enough to notice a slip of the finger. After it, the way back is to reopen.
UNDO_WITHIN = timedelta(minutes=10)


def give_verdict(
    case_id: int, *, actor: User, verdict: Verdict, note: str = "", version: int | None = None
) -> Case:
    """`version` is the one that the author was shown. With none, they answer for all of it.

    `noise` and `expected` close the case. `real` keeps it open, owned, until it is resolved.
    """
    note = written(note, "note")
    with selectors.answering(case_id, actor) as case:
        if case.is_request:
            raise Conflict(
                gettext("A request gets no verdict. Send it to its queue, or resolve it.")
            )
        repeated = (case.verdict, case.verdict_by_id) == (verdict, actor.pk)
        repeated = repeated and case.reason_code != ReasonCode.PERSON_RESOLVED
        if repeated and (not note or selectors.is_stale(case, version)):
            return case
        selectors.require_current(case, actor, version)
        record_verdict(with_members(case), verdict, actor, note, version)
    return case


def record_verdict(
    cases: Sequence[Case], verdict: Verdict, actor: User, note: str = "", shown: int | None = None
) -> None:
    """Call it inside `changing_cases()`, for an actor who may. A lead's note is not repeated."""
    were_real = {case.pk for case in cases if case.verdict == Verdict.REAL}
    entries = [entry for case in cases for entry in _answer(case, verdict, actor, note)]
    _save_answers(cases, entries, shown)
    autonomy.after_verdict(cases, were_real=were_real)


def undo(case_id: int, *, actor: User) -> Case:
    """Take back one's own verdict, with what it taught. A closer that it suspended stays so."""
    with selectors.answering(case_id, actor) as case:
        if not may_undo(case, actor):
            raise Conflict(
                gettext("You have no verdict on this case that is recent enough to undo.")
            )
        cases = with_members(case)
        if any(each.verdict_by_id not in (None, actor.pk) for each in cases):
            raise Conflict(
                gettext("A case merged into this one has someone else's verdict. Split it off.")
            )
        said_at, entries = min(each.verdict_at or clock.now() for each in cases), []
        for each in cases:
            entries += [
                lifecycle.entry(Event.VERDICT_UNDONE, each, actor=actor, verdict=each.verdict)
            ]
            audits.take_back(each)
            _forget_verdict(each)
            lifecycle.put_in_queue(each)
            lifecycle.attend(each, actor if each is case else None, lasting=each is not case)
        _save_answers(cases, entries)
        autonomy.after_undo(cases, said_at=said_at)
    return case


def may_undo(case: Case, actor: User) -> bool:
    is_recent = case.verdict_at and clock.now() - case.verdict_at <= UNDO_WITHIN
    is_last_word = case.reason_code != ReasonCode.PERSON_RESOLVED
    return bool(is_recent and is_last_word and case.verdict_by_id == actor.pk)


def resolve(case_id: int, *, actor: User, note: str = "", version: int | None = None) -> Case:
    """Close a real case, or a request, once it has been dealt with."""
    note = written(note, "note")
    with selectors.answering(case_id, actor) as case:
        if case.is_closed:
            raise Conflict(gettext("Case {id} is already closed.").format(id=case.pk))
        if case.verdict != Verdict.REAL and not case.is_request:
            raise Conflict(
                gettext("Only a real case is resolved. Give case {id} a verdict.").format(
                    id=case.pk
                )
            )
        selectors.require_current(case, actor, version)
        said = f"Done, by {actor}." if case.is_request else f"Real, and resolved by {actor}."
        if case.is_request:
            requests.ended_here(case)
        cases, entries = with_members(case), []
        for each in cases:
            lifecycle.close(each, ReasonCode.PERSON_RESOLVED, said)
            why = note if each is case else ""
            entries += [lifecycle.entry(Event.CASE_RESOLVED, each, actor=actor, why=why)]
        _save_answers(cases, entries, version)
    return case


def reopen(case_id: int, *, actor: User, note: str = "") -> Case:
    """Put a closed case back in its queue, claimed, so that nothing closes it again unasked."""
    note = written(note, "note")
    with selectors.answering(case_id, actor) as case:
        if not case.is_closed:
            raise Conflict(gettext("Case {id} is not closed.").format(id=case.pk))
        if audits.blinds(actor, case):
            # An open case shows why it had closed. Nor is reopening an answer: it says only "look".
            raise Conflict(gettext("Answer its audit first, with a verdict. Real reopens it."))
        cases = with_members(case)
        entries = [lifecycle.entry(Event.CASE_REOPENED, c, actor=actor, why=note) for c in cases]
        _put_back(cases, actor, entries)
    return case


def hand_back(case_id: int, fallback: User, unless_closed_before: datetime, why: str) -> None:
    """Put a case before its owner again. Call it inside `changing_cases()`."""
    case = Case.objects.get(pk=case_id)
    case = case.lead or case
    if case.closed_at and case.closed_at < unless_closed_before:
        return
    may_own = not fallback.is_service and rights.works(fallback, case.queue_id)
    owner = case.claimed_by or (fallback if may_own else None)
    cases, entries = with_members(case), []
    for each in cases:
        event = Event.CASE_REOPENED if each.is_closed else Event.CASE_QUEUED
        each.queued_at = each.snoozed_until = None
        entries += [lifecycle.entry(event, each, why=why)]
    _put_back(cases, owner, entries)


def with_members(case: Case) -> list[Case]:
    members = case.members.select_related("queue").order_by("pk") if case.member_count else []
    return [case, *members]


def _answer(case: Case, verdict: Verdict, actor: User, note: str) -> list[trail.Draft]:
    gate.hold_if_near_a_miss(case)
    case.verdict, case.verdict_by, case.verdict_at = verdict.value, actor, clock.now()
    why = "" if case.lead_id else note
    entries = [
        lifecycle.entry(Event.CASE_VERDICT, case, actor=actor, why=why, verdict=verdict),
        *audits.answer(case, actor=actor),
    ]
    if verdict == Verdict.REAL:
        if case.is_closed:
            entries.append(lifecycle.entry(Event.CASE_REOPENED, case, actor=actor))
        lifecycle.put_in_queue(case)
        lifecycle.attend(case, None if case.lead_id else case.claimed_by or actor)
        case.note(Change.REAL)
    else:
        lifecycle.close(case, ReasonCode.VERDICT, f"{actor} called it {verdict}.")
    return entries


def _put_back(cases: Sequence[Case], owner: User | None, entries: list[trail.Draft]) -> None:
    """The first is the lead, which alone has an owner."""
    not_real = [case for case in cases if case.verdict != Verdict.REAL]
    for case in not_real:
        _forget_verdict(case)
    for case in cases:
        gate.hold_if_near_a_miss(case)
        lifecycle.put_in_queue(case)
    if owner:
        lifecycle.attend(cases[0], owner)
    _save_answers(cases, entries)
    lessons.learn(not_real)


def _forget_verdict(case: Case) -> None:
    case.verdict, case.verdict_by, case.verdict_at = "", None, None


def _save_answers(
    cases: Sequence[Case], entries: list[trail.Draft], shown: int | None = None
) -> None:
    for case in cases:
        case.answered_version = case.version
    lifecycle.save(cases)
    trail.record(*entries)
    if shown is None:
        return
    # Closing took one version. Any other since `shown` may have brought alerts.
    for case in (each for each in cases if each.is_closed and each.version > shown + 1):
        if moved := grouping.regroup_unseen(case, shown):
            trail.record(lifecycle.entry(Event.CASE_SPLIT, case, alerts=moved))
            case.refresh_from_db()

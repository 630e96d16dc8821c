"""People's answers on a case. What is said of a lead is said of the cases merged into it."""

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
        for each in with_members(case):
            record_verdict(each, verdict, actor, note if each is case else "", version)
    return case


def record_verdict(
    case: Case, verdict: Verdict, actor: User, note: str = "", shown: int | None = None
) -> None:
    """Call it inside `changing_cases()`, for an actor who may."""
    was_real = case.verdict == Verdict.REAL
    gate.hold_if_near_a_miss(case)
    case.verdict, case.verdict_by, case.verdict_at = verdict.value, actor, clock.now()
    entries = [
        lifecycle.entry(Event.CASE_VERDICT, case, actor=actor, why=note, verdict=verdict),
        *audits.answer(case, actor=actor),
    ]
    if verdict == Verdict.REAL:
        if case.is_closed:
            entries.append(lifecycle.entry(Event.CASE_REOPENED, case, actor=actor))
        lifecycle.put_in_queue(case)
        lifecycle.attend(case, None if case.lead_id else case.claimed_by_id or actor.pk)
        case.note(Change.REAL)
    else:
        lifecycle.close(case, ReasonCode.VERDICT, f"{actor} called it {verdict}.")
    _save_answer(case, entries, shown)
    autonomy.after_verdict(case, was_real=was_real)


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
        for each in cases:
            said, at = each.verdict, each.verdict_at
            audits.take_back(each)
            _forget_verdict(each)
            lifecycle.put_in_queue(each)
            lifecycle.attend(each, actor.pk if each is case else None, lasting=each is not case)
            entry = lifecycle.entry(Event.VERDICT_UNDONE, each, actor=actor, verdict=said)
            _save_answer(each, [entry], None)
            autonomy.after_undo(each, said_at=at or clock.now())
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
        for each in with_members(case):
            lifecycle.close(each, ReasonCode.PERSON_RESOLVED, said)
            why = note if each is case else ""
            entry = lifecycle.entry(Event.CASE_RESOLVED, each, actor=actor, why=why)
            _save_answer(each, [entry], version)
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
        for each in with_members(case):
            entry = lifecycle.entry(Event.CASE_REOPENED, each, actor=actor, why=note)
            _put_back(each, actor.pk if each is case else None, entry)
    return case


def hand_back(case_id: int, fallback: User, unless_closed_before: datetime, why: str) -> None:
    """Put a case before its owner again. Call it inside `changing_cases()`."""
    case = Case.objects.get(pk=case_id)
    case = case.lead or case
    if case.closed_at and case.closed_at < unless_closed_before:
        return
    may_own = not fallback.is_service and rights.works(fallback, case.queue_id)
    owner_id = case.claimed_by_id or (fallback.pk if may_own else None)
    for each in with_members(case):
        event = Event.CASE_REOPENED if each.is_closed else Event.CASE_QUEUED
        each.queued_at = each.snoozed_until = None
        _put_back(each, owner_id if each is case else None, lifecycle.entry(event, each, why=why))


def with_members(case: Case) -> list[Case]:
    return [case, *(case.members.order_by("pk") if case.member_count else [])]


def _put_back(case: Case, owner_id: int | None, entry: trail.Draft) -> None:
    gate.hold_if_near_a_miss(case)
    if case.verdict != Verdict.REAL:
        _forget_verdict(case)
    lifecycle.put_in_queue(case)
    if owner_id:
        lifecycle.attend(case, owner_id)
    _save_answer(case, [entry], None)


def _forget_verdict(case: Case) -> None:
    case.verdict, case.verdict_by, case.verdict_at = "", None, None
    lessons.learn(case)


def _save_answer(case: Case, entries: list[trail.Draft], shown: int | None) -> None:
    case.answered_version = case.version
    lifecycle.save([case])
    trail.record(*entries)
    if case.is_closed and shown is not None and (moved := grouping.regroup_unseen(case, shown)):
        trail.record(lifecycle.entry(Event.CASE_SPLIT, case, alerts=moved))
        case.refresh_from_db()

"""What people do to a case."""

from datetime import datetime

from accounts.models import User
from common import clock
from common.errors import Conflict
from common.text import written
from trail import services as trail
from trail.events import Event
from triage import audits, autonomy, grouping, lessons, lifecycle, requests, rights, selectors
from triage.models import Case
from triage.vocabulary import Change, ReasonCode, Verdict


def give_verdict(
    case_id: int, *, actor: User, verdict: Verdict, note: str = "", version: int | None = None
) -> Case:
    """`version` is the one that the author was shown. With none, they answer for all of it.

    `noise` and `expected` close the case. `real` keeps it open, owned, until it is resolved.
    """
    note = written(note, "note")
    with selectors.changing(case_id, actor) as case:
        if case.is_request:
            raise Conflict("A request gets no verdict. Send it to its queue, or resolve it.")
        was_real = case.verdict == Verdict.REAL
        repeated = (case.verdict, case.verdict_by_id) == (verdict, actor.pk)
        repeated = repeated and case.reason_code != ReasonCode.PERSON_RESOLVED
        if repeated and (not note or selectors.is_stale(case, version)):
            return case
        selectors.require_current(case, actor, version)
        case.verdict, case.verdict_by, case.verdict_at = verdict.value, actor, clock.now()
        entries = [
            lifecycle.entry(Event.CASE_VERDICT, case, actor=actor, why=note, verdict=verdict),
            *audits.answer(case, actor=actor),
        ]
        if verdict == Verdict.REAL:
            if case.is_closed:
                entries.append(lifecycle.entry(Event.CASE_REOPENED, case, actor=actor))
            lifecycle.put_in_queue(case)
            case.claimed_by_id = case.claimed_by_id or actor.pk
            case.note(Change.REAL)
        else:
            lifecycle.close(case, ReasonCode.VERDICT, f"{actor} called it {verdict}.")
        _save_answer(case, entries, version)
        autonomy.after_verdict(case, was_real=was_real)
    return case


def resolve(case_id: int, *, actor: User, note: str = "", version: int | None = None) -> Case:
    """Close a real case, or a request, once it has been dealt with."""
    note = written(note, "note")
    with selectors.changing(case_id, actor) as case:
        if case.is_closed:
            raise Conflict(f"{case} is already closed.")
        if case.verdict != Verdict.REAL and not case.is_request:
            raise Conflict(f"Only a real case is resolved. Give {str(case).lower()} a verdict.")
        selectors.require_current(case, actor, version)
        said = f"Done, by {actor}." if case.is_request else f"Real, and resolved by {actor}."
        lifecycle.close(case, ReasonCode.PERSON_RESOLVED, said)
        if case.is_request:
            requests.ended_here(case)
        entry = lifecycle.entry(Event.CASE_RESOLVED, case, actor=actor, why=note)
        _save_answer(case, [entry], version)
    return case


def reopen(case_id: int, *, actor: User, note: str = "") -> Case:
    """Put a closed case back in its queue, claimed, so that nothing closes it again unasked."""
    note = written(note, "note")
    with selectors.changing(case_id, actor) as case:
        if not case.is_closed:
            raise Conflict(f"{case} is not closed.")
        if case.verdict != Verdict.REAL:
            case.verdict, case.verdict_by, case.verdict_at = "", None, None
        lifecycle.put_in_queue(case)
        case.claimed_by = actor
        lessons.learn(case)
        _save_answer(
            case, [lifecycle.entry(Event.CASE_REOPENED, case, actor=actor, why=note)], None
        )
    return case


def hand_back(case_id: int, fallback: User, unless_closed_before: datetime, why: str) -> None:
    """Put a case before its owner again. Call it inside `changing_cases()`."""
    case = Case.objects.get(pk=case_id)
    if case.closed_at and case.closed_at < unless_closed_before:
        return
    entry = lifecycle.entry(
        Event.CASE_REOPENED if case.is_closed else Event.CASE_QUEUED, case, why=why
    )
    if case.verdict != Verdict.REAL:
        case.verdict, case.verdict_by, case.verdict_at = "", None, None
        lessons.learn(case)
    case.queued_at = None
    lifecycle.put_in_queue(case)
    if not fallback.is_service and rights.sees(fallback, case.queue_id):
        case.claimed_by_id = case.claimed_by_id or fallback.pk
    _save_answer(case, [entry], None)


def claim(case_id: int, *, actor: User, take_over: bool = False) -> Case:
    with selectors.changing(case_id, actor) as case:
        if case.is_closed:
            raise Conflict(f"{case} is closed. {case.reason}")
        if case.claimed_by_id == actor.pk:
            return case
        if case.claimed_by and not take_over:
            raise Conflict(f"{case.claimed_by} has already claimed this case.")
        _set_claim(case, actor, lifecycle.entry(Event.CASE_CLAIMED, case, actor=actor))
    return case


def release(case_id: int, *, actor: User) -> Case:
    with selectors.changing(case_id, actor) as case:
        if case.claimed_by_id != actor.pk:
            raise Conflict("You have not claimed this case.")
        if case.verdict == Verdict.REAL:
            raise Conflict("A real case keeps an owner until it is resolved or taken over.")
        _set_claim(case, None, lifecycle.entry(Event.CASE_RELEASED, case, actor=actor))
        # The claim may have been all that kept it open.
        lifecycle.judge_again(Case.objects.filter(pk=case.pk))
    return case


def _save_answer(case: Case, entries: list[trail.Draft], shown: int | None) -> None:
    case.answered_version = case.version
    lifecycle.save([case])
    trail.record(*entries)
    if case.is_closed and shown is not None and (moved := grouping.regroup_unseen(case, shown)):
        trail.record(lifecycle.entry(Event.CASE_SPLIT, case, alerts=moved))
        case.refresh_from_db()


def _set_claim(case: Case, holder: User | None, entry: trail.Draft) -> None:
    case.claimed_by = holder
    if holder:
        case.note(Change.CLAIMED)
    case.claimed_version = case.version = case.version + 1
    lifecycle.save([case])
    trail.record(entry)

"""What people do to a case."""

from collections.abc import Iterator
from contextlib import contextmanager

from accounts.models import User
from accounts.services import require_person
from common import clock
from common.errors import Conflict, Invalid
from common.text import written
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import audits, grouping, lifecycle, selectors
from triage.models import Case
from triage.vocabulary import ReasonCode, State, Verdict


def give_verdict(
    case_id: int, *, actor: User, verdict: Verdict, note: str = "", version: int | None = None
) -> Case:
    """`version` is the one that the author was shown. With none, they answer for all of it.

    `noise` and `expected` close the case. `real` keeps it open, owned, until it is resolved.
    """
    note = written(note, "note")
    with _changing(case_id, actor) as case:
        repeated = (case.verdict, case.verdict_by_id) == (verdict, actor.pk)
        repeated = repeated and case.reason_code != ReasonCode.PERSON_RESOLVED
        if repeated and (not note or _is_stale(case, version)):
            return case
        _require_current(case, actor, version)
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
        else:
            lifecycle.close(case, ReasonCode.VERDICT, f"{actor} called it {verdict}.")
        _save_answer(case, entries, version)
    return case


def resolve(case_id: int, *, actor: User, note: str = "", version: int | None = None) -> Case:
    """Close a real case once it has been dealt with."""
    note = written(note, "note")
    with _changing(case_id, actor) as case:
        if case.is_closed:
            raise Conflict(f"{case} is already closed.")
        if case.verdict != Verdict.REAL:
            raise Conflict(f"Only a real case is resolved. Give {str(case).lower()} a verdict.")
        _require_current(case, actor, version)
        lifecycle.close(case, ReasonCode.PERSON_RESOLVED, f"Real, and resolved by {actor}.")
        entry = lifecycle.entry(Event.CASE_RESOLVED, case, actor=actor, why=note)
        _save_answer(case, [entry], version)
    return case


def reopen(case_id: int, *, actor: User, note: str = "") -> Case:
    """Put a closed case back in its queue, claimed, so that nothing closes it again unasked."""
    note = written(note, "note")
    with _changing(case_id, actor) as case:
        if not case.is_closed:
            raise Conflict(f"{case} is not closed.")
        if case.verdict != Verdict.REAL:
            case.verdict, case.verdict_by, case.verdict_at = "", None, None
        lifecycle.put_in_queue(case)
        case.claimed_by = actor
        _save_answer(
            case, [lifecycle.entry(Event.CASE_REOPENED, case, actor=actor, why=note)], None
        )
    return case


def claim(case_id: int, *, actor: User, take_over: bool = False) -> Case:
    with _changing(case_id, actor) as case:
        if case.is_closed:
            raise Conflict(f"{case} is closed. {case.reason}")
        if case.claimed_by_id == actor.pk:
            return case
        if case.claimed_by and not take_over:
            raise Conflict(f"{case.claimed_by} has already claimed this case.")
        _set_claim(case, actor, lifecycle.entry(Event.CASE_CLAIMED, case, actor=actor))
    return case


def release(case_id: int, *, actor: User) -> Case:
    with _changing(case_id, actor) as case:
        if case.claimed_by_id != actor.pk:
            raise Conflict("You have not claimed this case.")
        if case.verdict == Verdict.REAL:
            raise Conflict("A real case keeps an owner until it is resolved or taken over.")
        _set_claim(case, None, lifecycle.entry(Event.CASE_RELEASED, case, actor=actor))
    return case


@contextmanager
def _changing(case_id: int, actor: User) -> Iterator[Case]:
    require_person(actor)
    visible = selectors.visible_cases(actor)
    with lifecycle.changing_cases():
        yield selectors.one(visible, case_id)


def _is_stale(case: Case, version: int | None) -> bool:
    return version is not None and version < case.answered_version


def _require_current(case: Case, actor: User, version: int | None) -> None:
    if version is not None and not 1 <= version <= case.version:
        raise Invalid(f"version: this case has had versions 1 to {case.version}, not {version}.")
    if _is_stale(case, version):
        now = f"It is now {'closed' if case.state == State.CLOSED else 'open'}"
        said = f"{case.verdict_by} called it {case.verdict}. " if case.verdict else ""
        raise Conflict(f"Someone answered this case after you opened it. {said}{now}.")
    if version and version < case.claimed_version and case.claimed_by_id not in (None, actor.pk):
        raise Conflict(f"{case.claimed_by} claimed this case after you opened it. Open it again.")


def _save_answer(case: Case, entries: list[trail.Draft], shown: int | None) -> None:
    case.answered_version = case.version
    lifecycle.save([case])
    trail.record(*entries)
    if case.is_closed and shown is not None and (moved := grouping.regroup_unseen(case, shown)):
        trail.record(lifecycle.entry(Event.CASE_SPLIT, case, alerts=moved))
        case.refresh_from_db()


def _set_claim(case: Case, holder: User | None, entry: trail.Draft) -> None:
    case.claimed_by = holder
    case.claimed_version = case.version = case.version + 1
    if holder is None:
        # The claim may have been all that kept it open.
        case.due_at = case.due_at or clock.now()
        wake("agents.triage")
    lifecycle.save([case])
    trail.record(entry)

"""Who has a case in hand, and when it comes back: claims, assignment, snoozing and their timers."""

from collections import Counter
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils.translation import gettext

from accounts.models import User, users_by_id
from common import clock
from common.errors import Conflict, Invalid
from common.prepared import replanned
from common.text import spell_duration, storable, written
from trail import services as trail
from trail.events import Event
from triage import lifecycle, rights, selectors
from triage.models import Case
from triage.vocabulary import Change, Guard, Verdict

LONGEST_SNOOZE = timedelta(days=7)
BATCH = 500


def claim(case_id: int, *, actor: User, take_over: bool = False, lasting: bool = False) -> Case:
    """Claiming one's own case again renews the claim."""
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        is_mine = case.claimed_by_id == actor.pk
        if case.claimed_by and not (is_mine or take_over):
            raise Conflict(
                gettext("{claimed_by} has already claimed this case.").format(
                    claimed_by=case.claimed_by
                )
            )
        lasting = lasting or case.verdict == Verdict.REAL or (is_mine and not case.claimed_until)
        lifecycle.attend(case, actor, lasting=lasting)
        if is_mine:
            lifecycle.save([case])
        else:
            case.note(Change.CLAIMED)
            _save(case, lifecycle.entry(Event.CASE_CLAIMED, case, actor=actor))
    return case


def assign(
    case_id: int, *, actor: User, to: str, note: str = "", version: int | None = None
) -> Case:
    """It lasts, and the case's clock runs on until its new owner does something."""
    note = written(note, "note")
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        selectors.require_current(case, actor, version)
        owner_id = rights.worker_ids(case.queue_id).get(storable(to))
        owner = users_by_id([owner_id]).get(owner_id)
        if owner is None:
            raise Invalid(
                gettext("to: nobody named {to!r} works in the queue {queue}.").format(
                    to=to, queue=case.queue
                )
            )
        case.claimed_by, case.claimed_until, case.snoozed_until = owner, None, None
        entry = lifecycle.entry(
            Event.CASE_ASSIGNED, case, actor=actor, why=note, name=owner.username, told=[owner.pk]
        )
        _save(case, entry)
    return case


def release(case_id: int, *, actor: User) -> Case:
    with selectors.answering(case_id, actor) as case:
        if case.claimed_by_id != actor.pk:
            raise Conflict(gettext("You have not claimed this case."))
        if case.verdict == Verdict.REAL:
            raise Conflict(
                gettext("A real case keeps an owner until it is resolved or taken over.")
            )
        _let_go(case)
        _save(case, lifecycle.entry(Event.CASE_RELEASED, case, actor=actor))
        # The claim may have been all that kept it open.
        lifecycle.judge_again(Case.objects.filter(pk=case.pk))
    return case


def snooze(
    case_id: int, *, actor: User, span: timedelta, note: str = "", version: int | None = None
) -> Case:
    """It comes back after `span`, or as soon as it gets more severe. No span wakes it now."""
    note = written(note, "note")
    if span > LONGEST_SNOOZE:
        raise Invalid(
            gettext("A case can be snoozed for {longest_snooze} at most.").format(
                longest_snooze=spell_duration(LONGEST_SNOOZE)
            )
        )
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        selectors.require_current(case, actor, version)
        if case.claimed_by_id not in (None, actor.pk):
            raise Conflict(
                gettext("{claimed_by} has claimed this case.").format(claimed_by=case.claimed_by)
            )
        if span:
            case.snoozed_until = clock.now() + span
            case.awaits_response = case.is_late = False
            case.answered_version = case.version + 1
            how_long = spell_duration(span)
            entry = lifecycle.entry(Event.CASE_SNOOZED, case, actor=actor, why=note, span=how_long)
        else:
            entry = _wake(case, actor, note)
        _save(case, entry)
    return case


def keep_time() -> bool:
    """Act on one batch of the timers that have run out, and say whether there was any."""
    now = clock.now()
    if not _first_due(now):
        return False
    with lifecycle.changing_cases():
        cases, entries = list(_due(now).prefetch_related("queue")[:BATCH]), []
        late: Counter[int] = Counter()
        for case in cases:
            if case.snoozed_until and case.snoozed_until <= now:
                entries.append(_wake(case, None))
            if case.claimed_until and case.claimed_until <= now:
                entries.append(lifecycle.entry(Event.CLAIM_LAPSED, case, told=[case.claimed_by_id]))
                _let_go(case)
            if case.awaits_response and case.respond_by <= now:
                case.awaits_response, case.is_late = False, True
                entries.append(lifecycle.entry(Event.CASE_LATE, case))
                late[case.queue_id] += 1
        lifecycle.save(cases)
        for queue_id, number in late.items():
            entries.append(trail.draft(Event.ESCALATED_CASES, queue_id=queue_id, number=number))
        trail.record(*entries)
    return True


def _due(now: datetime) -> QuerySet[Case]:
    return Case.objects.filter(wake_at__lte=now).order_by("wake_at")


@replanned
def _first_due(now: datetime) -> QuerySet[Case, int]:
    return _due(now).values_list("pk", flat=True)[:1]


def _wake(case: Case, actor: User | None, note: str = "") -> trail.Draft:
    case.snoozed_until, case.queued_at = None, clock.now()
    if case.verdict != Verdict.REAL:
        lifecycle.start_clock(case)
    return lifecycle.entry(Event.CASE_WOKEN, case, actor=actor, why=note)


def _let_go(case: Case) -> None:
    """Its old deadline holds again, so that claiming and letting go buys no time."""
    case.claimed_by = case.claimed_until = None
    case.awaits_response = not (case.snoozed_until or case.is_late)
    case.guard = "" if case.guard == Guard.CLAIMED else case.guard


def _save(case: Case, entry: trail.Draft) -> None:
    case.claimed_version = case.version = case.version + 1
    lifecycle.save([case])
    trail.record(entry)

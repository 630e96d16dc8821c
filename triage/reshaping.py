"""Merging cases, splitting them, and moving one to another queue."""

from collections.abc import Collection, Mapping

from django.db.models import Count, Max, Min, QuerySet
from django.utils.translation import gettext

from accounts.models import User
from common import bulk
from common.errors import Conflict, Invalid
from common.text import storable, written
from trail import services as trail
from trail.events import Event
from triage import (
    autonomy,
    grouping,
    lessons,
    lifecycle,
    rights,
    selectors,
    signatures,
    tallies,
    verdicts,
)
from triage.models import Alert, Case, Queue, Sighting
from triage.vocabulary import Change, Guard, Verdict

MOST_MEMBERS = 200
KINDS_LISTED = 100


def merge(case_id: int, others: Mapping[int, int | None], *, actor: User) -> tuple[Case, int]:
    """Put open cases of one queue under one lead and one owner. If any is real, all are.

    `others` gives each id with the version that was shown. One that someone has answered or
    claimed since is left out. Returns the lead, and how many were left out.
    """
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        selectors.require_current(case, actor, others.get(case_id))
        free = lifecycle.waiting().filter(queue=case.queue_id, lead=None, source__isnull=False)
        found = free.filter(pk__in=list(others)[: MOST_MEMBERS + 1]).exclude(pk=case_id)
        taken = [each for each in found if not _is_stale(each, others[each.pk], actor)]
        if case.is_request or not taken:
            raise Conflict(
                gettext("Nothing to merge: it takes open cases of alerts, in one queue.")
            )
        heads = [case, *taken]
        lead = max(heads, key=lambda c: (c.verdict == Verdict.REAL, c.member_count, c.priority))
        members = [each for head in heads for each in verdicts.with_members(head)]
        members.remove(lead)
        if len(members) > MOST_MEMBERS:
            raise Conflict(
                gettext("A case can have {most_members} others merged into it.").format(
                    most_members=MOST_MEMBERS
                )
            )
        joining = [each for each in members if each.lead_id != lead.pk]
        _lead(lead, members)
        lead.claimed_version = lead.version = 1 + max(each.version for each in (lead, *members))
        is_real = lead.verdict == Verdict.REAL
        lifecycle.attend(lead, (is_real and lead.claimed_by) or actor, lasting=is_real)
        for each in joining:
            each.lead, each.changes = lead, 0
            _lead(each, [])
            lifecycle.attend(each, None)
        lifecycle.save([lead, *joining])
        trail.record(
            *(lifecycle.entry(Event.CASE_MERGED, c, actor=actor, lead=lead.pk) for c in joining)
        )
        if is_real:
            not_real = [each for each in joining if each.verdict != Verdict.REAL]
            verdicts.record_verdict(not_real, Verdict.REAL, actor)
            autonomy.stop_absorbing(lead.queue_id)
    return lead, len(others.keys() - {case_id}) - len(taken)


def split_off(case_id: int, *, actor: User) -> Case:
    """Take a merged case out of its lead. It keeps a verdict that it was given there."""
    with selectors.changing(case_id, actor) as case:
        if (lead := case.lead) is None:
            raise Conflict(gettext("Case {id} is not merged into another.").format(id=case.pk))
        case.lead = None
        _lead(lead, list(lead.members.exclude(pk=case.pk)))
        if not case.is_closed:
            lifecycle.put_in_queue(case)
            lifecycle.attend(case, actor)
        for each in lead, case:
            each.guard = "" if each.guard == Guard.MERGED else each.guard
        lifecycle.save([lead, case])
        trail.record(
            *(
                lifecycle.entry(Event.CASE_SPLIT_OFF, each, actor=actor, part=case.pk, of=lead.pk)
                for each in (lead, case)
            )
        )
    return case


def kinds_in(case: Case) -> QuerySet[Alert, dict[str, object]]:
    """Its alerts by series: those that differ in title, entities or the sender's own identity."""
    kinds = case.alerts.values("series").annotate(
        alerts=Count("pk"), example=Min("pk"), last=Max("occurred_at")
    )
    return kinds.order_by("example")[:KINDS_LISTED]  # type: ignore[return-value]


def split(case_id: int, series: Collection[str], *, actor: User) -> Case:
    """Move some kinds of alert to a new case, which is the actor's. Returns that."""
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        leaving = case.alerts.filter(series__in=[storable(each) for each in series])
        if not 0 < leaving.count() < case.alert_count:
            raise Invalid(gettext("Choose some of its alerts, and not all of them."))
        apart = grouping.set_apart(case, leaving)
        apart.is_near_a_miss = case.is_near_a_miss
        lifecycle.put_in_queue(apart)
        lifecycle.attend(apart, actor)
        case.version, case.memo = case.version + 1, {}
        lifecycle.save([case, apart])
        trail.record(
            *(
                lifecycle.entry(Event.CASE_SPLIT_OFF, each, actor=actor, part=apart.pk, of=case.pk)
                for each in (case, apart)
            )
        )
    return apart


def move(
    case_id: int, *, actor: User, queue: str, note: str = "", version: int | None = None
) -> Case:
    """Later alerts still go to their source's queue, where they start a new case.

    A real case keeps its owner if they work there too. Otherwise its clock runs until it has one.
    """
    note = written(note, "note")
    with selectors.answering(case_id, actor) as case:
        selectors.require_open(case)
        selectors.require_current(case, actor, version)
        if case.is_request:
            raise Conflict(gettext("A request is sent on, so that the router learns from it."))
        to = Queue.objects.filter(name=storable(queue), is_active=True).first()
        if to is None or to == case.queue:
            raise Invalid(
                gettext("queue: there is no other queue named {queue!r}.").format(queue=queue)
            )
        workers = set(rights.worker_ids(to.pk).values())
        if not workers:
            raise Conflict(
                gettext("Nobody works in {to}, so nobody would see the case there.").format(to=to)
            )
        owner = case.claimed_by if case.verdict == Verdict.REAL else None
        cases, was = verdicts.with_members(case), case.queue_id
        if any(each.sampled_closer for each in cases):
            raise Conflict(
                gettext("It once closed by itself, so it stays here to count in the misses.")
            )
        # Each queue's trail says what it needs to: that the case left, or that it came.
        left = [_moved(each, actor, note, to) for each in cases]
        for each in cases:
            _rehome(each, to)
        if owner and owner.pk in workers:
            lifecycle.attend(case, owner)
        lessons.learn(cases)
        bulk.save(cases, ["queue_id", "pattern", "key"])
        lifecycle.save(cases)
        Sighting.objects.filter(case__in=cases, entity__in=_keys(cases), queue=was).update(queue=to)
        trail.record(*left, *(lifecycle.entry(Event.CASE_QUEUED, each) for each in cases))
    return case


def _lead(case: Case, members: list[Case]) -> None:
    case.member_count = len(members)
    case.members_priority = max((each.priority for each in members), default=0)


def _is_stale(case: Case, version: int | None, actor: User) -> bool:
    was_claimed = version is not None and version < case.claimed_version
    return selectors.is_stale(case, version) or (was_claimed and case.claimed_by_id != actor.pk)


def _moved(case: Case, actor: User, note: str, to: Queue) -> trail.Draft:
    return lifecycle.entry(Event.CASE_MOVED, case, actor=actor, why=note, queue=to.name)


def _keys(cases: list[Case]) -> set[str]:
    return {entity.key for case in cases for entity in case.entity_list}


def _rehome(case: Case, queue: Queue) -> None:
    case.queue, case.queued_at, case.advised, case.memo = queue, None, False, {}
    case.guard = ""
    case.pattern, case.key = signatures.keys(queue.pk, case.title, case.entity)
    seen = Case(
        pattern=case.pattern, key=case.key, first_seen=case.first_seen, last_seen=case.last_seen
    )
    tallies.add([(seen, case.alert_count)])
    lifecycle.put_in_queue(case)
    lifecycle.attend(case, None)
    lifecycle.start_clock(case)
    case.answered_version = case.version
    case.note(Change.QUEUED)

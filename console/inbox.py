"""All that waits for one person, soonest deadline first."""

from collections.abc import Collection, Iterator
from datetime import UTC, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext

from accounts.models import User
from approvals import selectors as proposals
from common import clock
from common.prepared import prepared, replanned
from console.listing import BY_URGENCY
from console.navigation import Navigation, capped
from triage import audits, lifecycle, rights
from triage.models import Case, Rule
from triage.standing import AUDIT_PATIENCE

OF_A_KIND = 20
REVIEW_WARNING = timedelta(days=7)


class Duty(NamedTuple):
    due: datetime | None
    kind: str
    text: str
    path: str
    # Set where it is overdue from the start.
    is_now: bool = False
    is_decision: bool = False


def of(user: User) -> list[Duty]:
    duties = [*_approvals(user), *_cases(user), *_oversight(user)]
    never = datetime.max.replace(tzinfo=UTC)
    return sorted(duties, key=lambda duty: (not duty.is_now, duty.due or never))


def _approvals(user: User) -> Iterator[Duty]:
    for each in proposals.unknown_for(user, OF_A_KIND):
        yield Duty(
            None, gettext("Check outcome"), each.effect, reverse("proposal", args=[each.pk]), True
        )
    for each in proposals.waiting_for(user, 5 * OF_A_KIND):
        yield Duty(
            each.deadline,
            gettext("Decide"),
            each.effect,
            reverse("proposal", args=[each.pk]),
            is_decision=True,
        )


def _cases(user: User) -> Iterator[Duty]:
    for case in _claimed(user.pk, rights.ids_of(user)):
        due = case.respond_by if case.awaits_response or case.is_late else case.claimed_until
        yield Duty(due, gettext("Your case"), case.title, reverse("case", args=[case.pk]))
    # Each queue's late cases are one line, so that a backlog cannot bury a decision.
    for queue in rights.supervised_by(user):
        for worst in _worst_late(queue.pk):
            text = gettext("{number} in {queue}, such as: {title}").format(
                number=capped(_late(queue.pk)), queue=queue, title=worst.title
            )
            path = reverse("queue", args=[queue.name]) + "?tab=late"
            yield Duty(worst.respond_by, gettext("Late cases"), text, path)


@replanned
def _claimed(user_id: int, queue_ids: Collection[int]) -> QuerySet[Case]:
    mine = lifecycle.in_line().filter(claimed_by=user_id, queue__among=queue_ids)
    shown = "title respond_by awaits_response is_late claimed_until".split()
    return mine.only(*shown).order_by(*BY_URGENCY)[:OF_A_KIND]


def _late(queue_id: int) -> QuerySet[Case]:
    return Case.objects.filter(queue=queue_id, is_late=True)


@prepared
def _worst_late(queue_id: int) -> QuerySet[Case]:
    return _late(queue_id).only("title", "respond_by").order_by(*BY_URGENCY)[:1]


def _oversight(user: User) -> Iterator[Duty]:
    nav = Navigation(user)
    for miss in nav.misses[:OF_A_KIND]:
        text = gettext("Case {missed_id} closed automatically, and was real.").format(
            missed_id=miss.missed_id
        )
        yield Duty(None, gettext("A miss"), text, reverse("closing", args=[miss.queue.name]), True)
    for oldest in audits.next_for(user, 1) if nav.supervises else ():
        text = gettext("{audits} waiting. Learned closing pauses if they go unanswered.").format(
            audits=nav.audits
        )
        yield Duty(oldest.ready_at + AUDIT_PATIENCE, gettext("Audits"), text, reverse("audits"))
    if nav.supervises and nav.dead_letters:
        text = gettext("{dead_letters} could not be read, and may hold alerts.").format(
            dead_letters=nav.dead_letters
        )
        yield Duty(None, gettext("Dead letters"), text, reverse("sources"))
    soon = (clock.now() + REVIEW_WARNING).date()
    rules = Rule.objects.filter(owner=user, is_active=True, review_by__lte=soon)
    for rule in rules.filter(queue__in=rights.queues_of(user))[:OF_A_KIND]:
        stops = datetime.combine((rule.review_by or soon) + timedelta(days=1), time(), UTC)
        yield Duty(stops, gettext("Review rule"), rule.name, reverse("rule", args=[rule.pk]))

"""The sidebar, and the banner that says when triage has stopped."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db.models import QuerySet, Subquery
from django.http import HttpRequest

from accounts.models import User
from approvals import selectors as proposals
from common import health
from common.prepared import prepared
from console.models import SavedView
from console.notify import notices
from triage import audits, lifecycle, requests, rights, selectors
from triage.models import Queue, Standing

# Counting stops here, so that a page costs the same however long the queue.
COUNT_LIMIT = 999


def capped(rows: QuerySet[Any]) -> str:
    return spelled(_some(rows).count())


def in_line(queue: Queue) -> str:
    """The length of its list, capped."""
    return spelled(sum(_in_line(queue.pk)))


def _some(rows: QuerySet[Any], *order: str) -> QuerySet[Any, Any]:
    return rows.order_by(*order).values("pk")[: COUNT_LIMIT + 1]


def spelled(number: int) -> str:
    return f"{COUNT_LIMIT}+" if number > COUNT_LIMIT else str(number or "")


@dataclass
class Navigation:
    """Each part is read only if a template asks for it. A page fetches its counts afterwards."""

    user: User

    @cached_property
    def queues(self) -> list[Queue]:
        return [queue for queue in rights.queues_of(self.user) if queue.is_active]

    @property
    def waiting(self) -> list[tuple[Queue, str]]:
        return [(queue, in_line(queue)) for queue in self.queues]

    @cached_property
    def views(self) -> list[SavedView]:
        queues = {queue.pk: queue for queue in self.queues}
        kept = [view for view in _views(self.user.pk) if view.queue_id in queues]
        for view in kept:
            view.queue = queues[view.queue_id]
        return kept

    @cached_property
    def approvals(self) -> int:
        return proposals.number_for(self.user)

    @cached_property
    def unread(self) -> str:
        return spelled(notices.number_unread(self.user, COUNT_LIMIT + 1))

    @cached_property
    def supervises(self) -> bool:
        return bool(rights.supervised_by(self.user))

    @cached_property
    def audits(self) -> str:
        return spelled(audits.number_for(self.user, COUNT_LIMIT + 1))

    @cached_property
    def misses(self) -> list[Standing]:
        """Those of which no supervisor has yet taken note."""
        queue_ids = rights.supervised_ids(self.user)
        return _unnoted(queue_ids) if queue_ids else []

    @cached_property
    def takes_requests(self) -> bool:
        return any(queue.is_front_desk for queue in self.queues) or bool(requests.front_desk())

    @cached_property
    def questions(self) -> str:
        return spelled(len(requests.awaiting(self.user.pk, most=COUNT_LIMIT + 1)))

    @cached_property
    def dead_letters(self) -> str:
        return capped(selectors.dead_letters(self.user))

    @cached_property
    def silent_lanes(self) -> list[str]:
        return health.silent_lanes()


@prepared
def _in_line(queue_id: int) -> QuerySet[Queue, int]:
    # Asked in no order, a planner may read every case to find that a small queue has few.
    cases = _some(lifecycle.in_line().filter(queue=queue_id), "-priority")
    number = Subquery(cases, template="(SELECT count(*) FROM (%(subquery)s) AS counted)")
    return Queue.objects.filter(pk=queue_id).order_by().values_list(number, flat=True)


@prepared
def _views(user_id: int) -> QuerySet[SavedView]:
    return SavedView.objects.filter(user=user_id).order_by("name")


@prepared
def _unnoted(queue_ids: Collection[int]) -> QuerySet[Standing]:
    unnoted = Standing.objects.filter(queue__among=queue_ids, is_unnoted=True)
    return unnoted.select_related("queue").order_by("-pk")


def navigation(request: HttpRequest) -> dict[str, object]:
    user = getattr(request, "user", None)
    return {"demo": settings.DEMO, "nav": Navigation(user) if isinstance(user, User) else None}

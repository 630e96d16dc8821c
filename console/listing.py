"""A queue's cases under one tab and search, a page at a time."""

from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Self
from urllib.parse import urlencode

from django.db.models import Q, QuerySet

from accounts.models import User
from common import clock
from console.pages import Request, number
from triage import selectors
from triage.models import Case, Queue

PAGE = 50
TABS = {"open": "Open", "mine": "Mine", "auto": "Auto-closed", "closed": "Closed"}


@dataclass
class Listing:
    queue: Queue
    viewer: User
    tab: str = "open"
    query: str = ""
    after: Case | None = None
    loaded_at: datetime = field(default_factory=clock.now)

    tabs = TABS

    @classmethod
    def asked_for(cls, request: Request, queue: Queue, *, default_tab: str = "open") -> Self:
        tab = request.GET.get("tab", "")
        after_id = number(request.GET.get("after"))
        return cls(
            queue,
            request.user,
            tab if tab in TABS else default_tab,
            request.GET.get("q", "")[:1_000].strip(),
            queue.cases.filter(pk=after_id).first() if after_id else None,
        )

    @property
    def is_waiting(self) -> bool:
        return self.tab in ("open", "mine")

    @property
    def parameters(self) -> str:
        return urlencode({"tab": self.tab} | ({"q": self.query} if self.query else {}))

    @cached_property
    def cases(self) -> QuerySet[Case]:
        cases = selectors.search(self.queue.cases.all(), self.query)
        if self.is_waiting:
            # Cases that the agents are still at are listed too: nothing waits unseen.
            cases = cases.filter(closed_at=None).order_by("-priority", "pk")
            return cases.filter(claimed_by=self.viewer) if self.tab == "mine" else cases
        cases = cases.filter(closed_at__isnull=False).order_by("-closed_at", "-pk")
        return cases.filter(closer__gt="") if self.tab == "auto" else cases.filter(closer="")

    @cached_property
    def _found(self) -> list[Case]:
        cases = self.cases
        if (last := self.after) and self.is_waiting:
            later = Q(priority__lt=last.priority) | Q(pk__gt=last.pk)
            cases = cases.filter(later, priority__lte=last.priority)
        elif last and last.closed_at:
            later = Q(closed_at__lt=last.closed_at) | Q(pk__lt=last.pk)
            cases = cases.filter(later, closed_at__lte=last.closed_at)
        return list(cases.prefetch_related("claimed_by")[: PAGE + 1])

    @property
    def rows(self) -> list[Case]:
        return self._found[:PAGE]

    @property
    def has_more(self) -> bool:
        return len(self._found) > PAGE

    def arrived_since(self, moment: datetime) -> QuerySet[Case]:
        column = "queued_at" if self.is_waiting else "closed_at"
        return self.cases.filter(**{f"{column}__gt": moment})

    def next_to_work(self, wanted: int | None) -> Case | None:
        """The row below the one just answered, unless someone else has taken it meanwhile."""
        free = self.cases.filter(Q(claimed_by=None) | Q(claimed_by=self.viewer))
        return (free.filter(pk=wanted).first() if wanted else None) or free.first()

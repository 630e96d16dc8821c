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
# Reached by links, and shown as a tab only while it is open.
ADVISED = {"advised": "Would close"}


@dataclass
class Listing:
    queue: Queue
    viewer: User
    tab: str = "open"
    query: str = ""
    after: Case | None = None
    # Only the cases that share this one's signature and have a verdict.
    like: Case | None = None
    loaded_at: datetime = field(default_factory=clock.now)

    @classmethod
    def asked_for(cls, request: Request, queue: Queue, *, default_tab: str = "open") -> Self:
        tab = request.GET.get("tab", "")
        ids = [number(request.GET.get(name)) for name in ("after", "like")]
        after, like = (queue.cases.filter(pk=pk).first() if pk else None for pk in ids)
        return cls(
            queue,
            request.user,
            tab if tab in TABS | ADVISED else default_tab,
            request.GET.get("q", "")[:1_000].strip(),
            after,
            like,
        )

    @property
    def tabs(self) -> dict[str, str]:
        return TABS | ADVISED if self.tab in ADVISED else TABS

    @property
    def is_waiting(self) -> bool:
        return self.tab in ("open", "mine") and not self.like

    @property
    def parameters(self) -> str:
        given = {"tab": self.tab, "q": self.query, "like": self.like and self.like.pk}
        return urlencode({name: value for name, value in given.items() if value})

    @property
    def _newest_by(self) -> str:
        return "verdict_at" if self.like else "pk" if self.tab in ADVISED else "closed_at"

    @cached_property
    def cases(self) -> QuerySet[Case]:
        cases = selectors.search(self.queue.cases.all(), self.query)
        if self.is_waiting:
            # Cases that the agents are still at are listed too: nothing waits unseen.
            cases = cases.filter(closed_at=None).order_by("-priority", "pk")
            return cases.filter(claimed_by=self.viewer) if self.tab == "mine" else cases
        cases = cases.order_by(f"-{self._newest_by}", "-pk")
        if self.like:
            return cases.filter(pattern=self.like.pattern, verdict_at__isnull=False)
        if self.tab in ADVISED:
            return cases.filter(advised=True)
        return (
            cases.filter(closer__gt="")
            if self.tab == "auto"
            else cases.filter(closed_at__isnull=False, closer="")
        )

    @cached_property
    def _found(self) -> list[Case]:
        cases = self.cases
        if (last := self.after) and self.is_waiting:
            later = Q(priority__lt=last.priority) | Q(pk__gt=last.pk)
            cases = cases.filter(later, priority__lte=last.priority)
        elif last and (mark := getattr(last, self._newest_by)):
            later = Q(**{f"{self._newest_by}__lt": mark}) | Q(pk__lt=last.pk)
            cases = cases.filter(later, **{f"{self._newest_by}__lte": mark})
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

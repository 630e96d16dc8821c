"""A queue's cases under one tab and some filters, a page at a time."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import NamedTuple, Self
from urllib.parse import urlencode

from django.db.models import Q, QuerySet
from django.utils.functional import Promise
from django.utils.translation import gettext_lazy, pgettext_lazy

from accounts.models import User
from common import clock
from common.prepared import LAST_ID, replanned
from console import filters
from console.navigation import in_line
from console.pages import Request, number
from triage import figures, rights, search, selectors
from triage.models import Case, Queue
from triage.vocabulary import Severity

PAGE = 50
BY_URGENCY = ("-priority", "respond_by", "pk")
BY_AGE = ("-pk",)
IN_A_ROW = (
    "queue title source entities severity criticality alert_count last_seen state advised verdict "
    "closer reason_code claimed_by snoozed_until respond_by awaits_response is_late member_count"
).split()


class Tab(NamedTuple):
    label: str | Promise
    cases: Q
    order: tuple[str, ...]
    # The others are reached by links, and are shown only while they are open.
    is_always_shown: bool = True


# Cases that the agents are still at are in line too: nothing waits unseen.
IN_LINE = Q(closed_at=None, lead=None, snoozed_until=None)
TABS = {
    "open": Tab(pgettext_lazy("cases", "Open"), IN_LINE, BY_URGENCY),
    "mine": Tab(gettext_lazy("Mine"), Q(claimed_by__isnull=False), BY_URGENCY),
    "late": Tab(pgettext_lazy("cases", "Late"), Q(is_late=True), BY_URGENCY, False),
    "snoozed": Tab(
        gettext_lazy("Snoozed"), Q(snoozed_until__isnull=False), ("snoozed_until", "pk")
    ),
    "auto": Tab(gettext_lazy("Auto-closed"), Q(closer__gt=""), ("-closed_at", "-pk")),
    "closed": Tab(
        pgettext_lazy("cases", "Closed"),
        Q(closed_at__isnull=False, closer=""),
        ("-closed_at", "-pk"),
        False,
    ),
    "all": Tab(gettext_lazy("All"), Q(), ("-started_at", "-pk")),
    "advised": Tab(gettext_lazy("Would close"), Q(advised=True), BY_AGE, False),
}
# People fill these one case at a time, so they stay short beside the others.
BY_HAND = ("mine", "snoozed", "closed")


@dataclass
class Listing:
    queue: Queue
    viewer: User
    tab: str = "open"
    given: dict[str, str] = field(default_factory=dict)
    after: Case | None = None
    loaded_at: datetime = field(default_factory=clock.now)

    @classmethod
    def asked_for(cls, request: Request, queue: Queue, *, default_tab: str = "open") -> Self:
        tab, given = request.GET.get("tab", ""), filters.given_in(request.GET)
        after = number(request.GET.get("after"))
        return cls(
            queue,
            request.user,
            tab if tab in TABS else "all" if "like" in given else default_tab,
            given,
            queue.cases.filter(pk=after).first() if after else None,
        )

    @property
    def query(self) -> str:
        return self.given.get("q", "")

    @property
    def tabs(self) -> list[tuple[str, str, str]]:
        """The name, label and parameters of each."""
        return [
            (name, str(tab.label), urlencode({"tab": name} | self.given))
            for name, tab in TABS.items()
            if tab.is_always_shown or name == self.tab
        ]

    @property
    def all_tabs(self) -> list[tuple[str, Tab]]:
        return list(TABS.items())

    @property
    def chips(self) -> list[tuple[str, object, str]]:
        """Each filter in use: its label, its value, and the parameters without it."""
        return [
            (
                str(each.label),
                each.spell(self.given[name]),
                urlencode({"tab": self.tab} | {k: v for k, v in self.given.items() if k != name}),
            )
            for name, each in filters.FILTERS.items()
            if name in self.given
        ]

    @cached_property
    def shown(self) -> dict[str, str]:
        """Every filter's value. A template is slow to find that a key is missing."""
        return dict.fromkeys(filters.FILTERS, "") | self.given

    @property
    def choices(self) -> dict[str, Sequence[str]]:
        return {"severity": [str(each) for each in Severity.labels], "outcome": [*figures.OUTCOMES]}

    @property
    def is_waiting(self) -> bool:
        return self.tab in ("open", "mine", "late")

    @property
    def waiting(self) -> str:
        return in_line(self.queue)

    @cached_property
    def may_work(self) -> bool:
        return rights.works(self.viewer, self.queue.pk)

    @cached_property
    def may_audit(self) -> bool:
        return self.queue in rights.supervised_by(self.viewer)

    @cached_property
    def parameters(self) -> str:
        return urlencode({"tab": self.tab} | self.given)

    @property
    def lists_auto(self) -> bool:
        return figures.AUTO in (self.tab, self.given.get("outcome"))

    @property
    def order(self) -> tuple[str, ...]:
        if "like" in self.given:
            return "-verdict_at", "-pk"
        if self.lists_auto and not self.query:
            return TABS["auto"].order
        # Any other order would have to read every match before it could show the first.
        return BY_AGE if self.query and self.tab not in BY_HAND else TABS[self.tab].order

    @property
    def cases(self) -> QuerySet[Case]:
        return search.matching(self._unsearched, self.query)

    def first(self, most: int, *conditions: Q) -> QuerySet[Case]:
        """Begins with the first `most` of `cases` that meet the conditions."""
        cases = self._unsearched.filter(*conditions)
        if self.order == BY_AGE:
            return search.newest(cases, self.query, most)
        return search.matching(cases, self.query)

    @cached_property
    def _unsearched(self) -> QuerySet[Case]:
        cases = filters.apply(self.queue, self.given, only_auto=self.lists_auto)
        return cases.filter(_in_tab(self.tab, self.viewer.pk)).order_by(*self.order)

    @cached_property
    def _found(self) -> list[Case]:
        is_plain = not (self.given or self.after)
        found = _top(self.queue.pk, self.viewer.pk, tab=self.tab) if is_plain else self._filtered()
        return selectors.with_owners(found)

    def _filtered(self) -> list[Case]:
        if self.order == BY_AGE:
            before = self.after.pk if self.after else LAST_ID
            return _rows(search.newest_ids(self._unsearched, self.query, PAGE + 1, before))
        found: list[Case] = []
        for stretch in _beyond(self.after, self.order) if self.after else [Q()]:
            if room := PAGE + 1 - len(found):
                found += self.first(room, stretch).only(*IN_A_ROW)[:room]
        return found

    @property
    def rows(self) -> list[Case]:
        return self._found[:PAGE]

    @property
    def has_more(self) -> bool:
        return len(self._found) > PAGE

    def arrived_since(self, moment: datetime) -> QuerySet[Case]:
        by_tab = {"auto": "closed_at", "closed": "closed_at", "all": "started_at"}
        since = {f"{by_tab.get(self.tab, 'queued_at')}__gt": moment}
        return search.matching(self._unsearched.filter(**since), self.query)

    def next_to_work(self, below: Sequence[int], busy: Collection[int]) -> Case | None:
        """The first of the reader's own rows that is still free, and else the first that is."""
        free = _free(self.viewer.pk, busy)
        if self.given:
            own = search.matching(self._unsearched.filter(free, pk__in=below), self.query)
            rows = list(own.order_by().values_list("pk", "closed_at"))
        else:
            rows = _free_among(below, self.queue.pk, self.viewer.pk, busy, tab=self.tab)
        still = {pk for pk, closed in rows if not closed}
        wanted = next((pk for pk in below if pk in still), None)
        wanted = wanted or self.first(1, free).values_list("pk", flat=True).first()
        return selectors.one(self.viewer, wanted) if wanted else None


def _in_tab(tab: str, viewer_id: int) -> Q:
    return TABS[tab].cases & Q(claimed_by=viewer_id) if tab == "mine" else TABS[tab].cases


def _free(viewer_id: int, busy: Collection[int]) -> Q:
    return Q(Q(claimed_by=None) | Q(claimed_by=viewer_id), ~Q(pk__among=busy), verdict="")


@replanned
def _rows(ids: Collection[int]) -> QuerySet[Case]:
    return search.with_ids(ids).only(*IN_A_ROW)


@replanned
def _top(queue_id: int, viewer_id: int, *, tab: str) -> QuerySet[Case]:
    cases = Case.objects.filter(_in_tab(tab, viewer_id), queue=queue_id)
    return cases.only(*IN_A_ROW).order_by(*TABS[tab].order)[: PAGE + 1]


@replanned
def _free_among(
    ids: Collection[int], queue_id: int, viewer_id: int, busy: Collection[int], *, tab: str
) -> QuerySet[Case, tuple[int, datetime | None]]:
    listed = Case.objects.filter(_in_tab(tab, viewer_id), queue=queue_id, pk__among=ids)
    return listed.filter(_free(viewer_id, busy)).values_list("pk", "closed_at")


def _beyond(last: Case, order: Sequence[str]) -> list[Q]:
    """What follows `last`, as stretches that each begin at one place in an index."""
    stretches, same = [], Q()
    for column in order:
        name, way = column.lstrip("-"), "lt" if column.startswith("-") else "gt"
        if (value := getattr(last, name)) is not None:
            stretches.append(same & Q(**{f"{name}__{way}": value}))
            same &= Q(**{name: value})
    return stretches[::-1]

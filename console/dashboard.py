"""One queue's figures, each with the link to its cases."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from statistics import median
from typing import Any
from urllib.parse import urlencode

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Count, F, Max, QuerySet
from django.urls import reverse
from django.utils import dateformat
from django.utils.translation import gettext, gettext_lazy, ngettext

from agents import record
from agents.models import Spend
from approvals.models import Choice, Decision, Proposal
from common.newest import newest_ids
from common.prepared import prepared
from console import filters
from console.charts import Chart, Part
from console.navigation import in_line
from console.words import word
from triage import figures, misses
from triage.models import Case, Lesson, Queue

# Bounds on what one page reads. A team answers fewer than these in a month.
VERDICTS_READ, PROPOSALS_READ = 1_000, 500
SIGNATURES_LISTED = 6
LESSONS, PROPOSALS = Lesson.objects.all(), Proposal.objects.all()
AGES = {
    gettext_lazy("Today"): (0, 0),
    gettext_lazy("Yesterday"): (1, 1),
    gettext_lazy("2–7 days"): (2, 7),
    gettext_lazy("Older"): (8, 36_500),
}
STACKED = (figures.AUTO, "noise", "expected", figures.DONE, "real", figures.WAITING)


@dataclass
class Dashboard:
    queue: Queue
    days: int

    @cached_property
    def period(self) -> figures.Period:
        return figures.Period(self.queue, self.days)

    @cached_property
    def _path(self) -> str:
        return reverse("queue", args=[self.queue.name])

    @property
    def _start(self) -> datetime:
        return datetime.combine(self.period.days[0], time(), UTC)

    def link(self, **given: object) -> str:
        return f"{self._path}?{urlencode({'tab': 'all', 'since': self.period.days[0]} | given)}"

    @property
    def cases(self) -> int:
        return self.period.by_outcome.total()

    @property
    def auto_share(self) -> float | None:
        return self.period.by_outcome[figures.AUTO] / self.cases if self.cases else None

    @cached_property
    def outcomes(self) -> list[Part]:
        return [
            Part(outcome, number, word(outcome), self.link(outcome=outcome))
            for outcome in STACKED
            if (number := self.period.by_outcome[outcome])
        ]

    @cached_property
    def intake(self) -> Chart:
        def parts(day: date) -> list[Part]:
            return [
                Part(
                    kind,
                    n,
                    f"{day}: {word(kind)} ×{intcomma(n)}",
                    self.link(since=day, until=day, outcome=kind),
                )
                for kind in STACKED
                if (n := self.period.by_day[day, kind])
            ]

        days = self.period.days
        return Chart(
            gettext("Cases each day"),
            list(map(parts, days)),
            [dateformat.format(days[0], "d M"), gettext("today")],
        )

    @cached_property
    def misses(self) -> misses.Misses:
        return misses.Report(self.queue).whole

    @cached_property
    def backlog(self) -> list[Part]:
        today, parts = self.period.days[-1], []
        for name, (least, most) in AGES.items():
            since, until = today - timedelta(days=most), today - timedelta(days=least)
            number = sum(n for day, n in self.period.open_by_day.items() if since <= day <= until)
            link = self.link(state="open", since=since, until=until)
            parts.append(Part(figures.WAITING, number, str(name), link))
        return parts

    @property
    def open(self) -> int:
        return self.period.open_by_day.total()

    @cached_property
    def listed(self) -> str:
        """As the sidebar counts, if that is fewer."""
        listed = in_line(self.queue) or "0"
        return listed if listed.isdigit() and int(listed) < self.open else ""

    @cached_property
    def oldest(self) -> Case | None:
        return next(iter(_oldest(self.queue.pk)), None)

    @cached_property
    def verdict_times(self) -> list[Part]:
        return [
            Part("plain", self.period.by_time_taken[at], filters.span_name(at), self.link(took=at))
            for at in range(1, len(figures.SPANS) + 2)
        ]

    @cached_property
    def median_verdict_time(self) -> str:
        half, so_far = sum(part.value for part in self.verdict_times) / 2, 0.0
        for part in self.verdict_times:
            if (so_far := so_far + part.value) >= half > 0:
                return part.words
        return ""

    @cached_property
    def approval_times(self) -> list[timedelta]:
        """From proposal to last approval, for those that got their quorum and were run."""
        latest = newest_ids(PROPOSALS, [self.queue.pk], PROPOSALS_READ, is_constant=True)
        return [at - began for _, began, at in _last_approvals(latest, self._start)]

    @property
    def median_approval_time(self) -> timedelta:
        return timedelta(seconds=median(each.total_seconds() for each in self.approval_times))

    @cached_property
    def noisiest(self) -> list[tuple[Case, str, str]]:
        """The signatures that cost people most: a case of each, its count, and its link."""
        first = _first_since(self.queue.pk, self._start)
        latest = newest_ids(LESSONS, [self.queue.pk], VERDICTS_READ, is_constant=True)
        top = dict(_noisiest(latest, first[0]) if first else [])
        cases = {case.pk: case for case in _titled(top)}
        return [
            (
                cases[pk],
                ngettext("{number} verdict", "{number} verdicts", times).format(
                    number=intcomma(times)
                ),
                self.link(like=pk, outcome="noise"),
            )
            for pk, times in top.items()
        ]

    @cached_property
    def agreement(self) -> list[record.Record]:
        return [each for each in record.against_people([self.queue]) if each.compared]

    @cached_property
    def spend(self) -> dict[str, float]:
        rows = _spent(self.queue.pk, self.period.days[0])
        return {"tokens": sum(tokens for tokens, _ in rows), "cost": sum(cost for _, cost in rows)}


@prepared
def _spent(queue_id: int, since: date) -> QuerySet[Spend, tuple[int, float]]:
    return Spend.objects.filter(queue=queue_id, day__gte=since).values_list("tokens", "cost")


@prepared
def _titled(ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(pk__among=ids).only("title")


@prepared
def _oldest(queue_id: int) -> QuerySet[Case]:
    return Case.objects.filter(queue=queue_id, queued_at__isnull=False).order_by("queued_at")[:1]


@prepared
def _last_approvals(proposal_ids: Collection[int], since: datetime) -> QuerySet[Decision, Any]:
    approvals = Decision.objects.filter(
        proposal__among=proposal_ids, proposal__attempts__gt=0, choice=Choice.APPROVE, at__gte=since
    )
    return approvals.values_list("proposal", "proposal__proposed_at").annotate(Max("at"))


@prepared
def _first_since(queue_id: int, moment: datetime) -> QuerySet[Case, int]:
    later = Case.objects.filter(queue=queue_id, started_at__gte=moment)
    return later.order_by("started_at", "pk").values_list("pk", flat=True)[:1]


@prepared
def _noisiest(lesson_ids: Collection[int], first_case: int) -> QuerySet[Lesson, tuple[int, int]]:
    """Cases are numbered as they begin, so none need be read for its start."""
    # Given the bare column, PostgreSQL would walk its index.
    lessons = Lesson.objects.alias(unindexed_case=F("case") + 0)
    noise = lessons.filter(pk__among=lesson_ids, is_real=False, unindexed_case__gte=first_case)
    counted = noise.values("pattern").annotate(times=Count("pk"), last=Max("case"))
    return counted.order_by("-times", "-last").values_list("last", "times")[:SIGNATURES_LISTED]

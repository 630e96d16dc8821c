"""How much real trouble automatic closing hides in a queue."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from functools import cached_property
from typing import Any

from django.db.models import Count, QuerySet, Sum

from common import clock
from common.days import Day
from common.prepared import prepared
from triage import bounds
from triage.models import Audit, Case, Closings, Queue
from triage.vocabulary import Verdict

PERIOD_DAYS = 28
TREND_WEEKS = 8
# With fewer, the best guess jumps about with each answer, and only the bound is worth showing.
ENOUGH_AUDITS = 20
OUTCOMES = {Verdict.REAL.value: "real", "": "waiting"}


@dataclass(frozen=True)
class Misses:
    strata: list[bounds.Stratum]
    # The real cases that reached a person without first being closed.
    caught: int
    # The misses that people know of, through audits or otherwise. There cannot be fewer.
    known: int = 0

    @property
    def closed(self) -> int:
        return sum(stratum.closed for stratum in self.strata)

    @property
    def found(self) -> int:
        return sum(stratum.real for stratum in self.strata)

    @property
    def answered(self) -> int:
        return sum(stratum.real + stratum.clean for stratum in self.strata)

    @property
    def waiting(self) -> int:
        return sum(stratum.waiting for stratum in self.strata)

    @property
    def has_enough_audits(self) -> bool:
        return self.answered >= min(ENOUGH_AUDITS, self.closed)

    @cached_property
    def interval(self) -> tuple[int, int]:
        low, high = bounds.interval(self.strata)
        return max(low, self.known), max(high, self.known)

    @property
    def estimate(self) -> int | None:
        low, high = self.interval
        best = round(bounds.estimate(self.strata))
        return min(max(best, low), high) if self.has_enough_audits else None

    @property
    def share(self) -> float | None:
        return None if self.estimate is None else self._share(self.estimate)

    @property
    def share_interval(self) -> tuple[float, float] | None:
        """Of all real cases, not of all closed ones, which would flatter any policy."""
        low, high = map(self._share, self.interval)
        return None if high is None else (low or 0.0, high)

    @cached_property
    def tighter(self) -> bounds.Tighter | None:
        tighter = bounds.to_halve_the_margin(self.strata)
        return tighter if tighter and tighter.high >= self.known else None

    def _share(self, missed: int) -> float | None:
        return missed / (missed + self.caught) if missed + self.caught else None


class Report:
    """A queue's last four weeks, in all and by closer, and its trend."""

    def __init__(self, queue: Queue) -> None:
        self.today = clock.now().date()
        first = self.today - timedelta(days=7 * TREND_WEEKS - 1)
        midnight = datetime.combine(first, time(), UTC)
        self._counts: dict[tuple[date, str, float], Counter[str]] = defaultdict(Counter)
        for day, closer, chance, cases in _closed(queue.pk, first):
            self._counts[day, closer, chance]["closed"] += cases
        for day, closer, chance, verdict, number in _drawn(queue.pk, first):
            self._counts[day, closer, chance][OUTCOMES.get(verdict, "clean")] += number
        self._caught: Counter[date] = Counter()
        # They were hidden for a while, and then the gate itself put them before a person.
        self.reopened = 0
        for began, closings, on, closer, chance, number in _real(queue.pk, midnight):
            if not closings:
                self._caught[began] += number
            if closer:
                self._counts[on or first, closer, chance]["known"] += number
            elif closings and (self.today - began).days < PERIOD_DAYS:
                self.reopened += number

    @cached_property
    def whole(self) -> Misses:
        return self._by(lambda _: "", self.today, PERIOD_DAYS).get("") or Misses([], 0)

    @cached_property
    def by_kind(self) -> dict[str, Misses]:
        return self._by(lambda closer: closer.partition(":")[0], self.today, PERIOD_DAYS)

    @cached_property
    def by_closer(self) -> dict[str, Misses]:
        return self._by(lambda closer: closer, self.today, PERIOD_DAYS)

    @cached_property
    def weeks(self) -> list[tuple[date, Misses]]:
        """Each with its last day, oldest first. A week in which nothing closed is left out."""
        ends = [self.today - timedelta(weeks=ago) for ago in reversed(range(TREND_WEEKS))]
        return [(end, week) for end in ends if (week := self._by(lambda _: "", end, 7).get(""))]

    def _by(self, name_of: Callable[[str], str], last: date, days: int) -> dict[str, Misses]:
        """Those with a miss first, and then those that closed most."""
        first = last - timedelta(days=days - 1)
        groups: dict[str, dict[float, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for (day, closer, chance), counts in self._counts.items():
            if first <= day <= last:
                groups[name_of(closer)][chance].update(counts)
        caught = sum(number for day, number in self._caught.items() if first <= day <= last)
        found = {
            name: Misses(
                [_stratum(chance, counts) for chance, counts in strata.items()],
                caught,
                known=sum(counts["known"] for counts in strata.values()),
            )
            for name, strata in groups.items()
        }
        return dict(sorted(found.items(), key=lambda each: (-each[1].known, -each[1].closed)))


def closed_by(queues: Sequence[Queue], prefix: str) -> dict[str, int]:
    """How many cases each closer whose name starts so has ever closed."""
    rows = Closings.objects.filter(queue__in=queues, closer__startswith=prefix)
    return dict(rows.values_list("closer").annotate(Sum("cases")))


@prepared
def _closed(queue_id: int, since: date) -> QuerySet[Closings, Any]:
    closings = Closings.objects.filter(queue=queue_id, day__gte=since, cases__gt=0)
    return closings.values_list("day", "closer", "chance", "cases")


@prepared
def _drawn(queue_id: int, since: date) -> QuerySet[Audit, Any]:
    audits = Audit.objects.annotate(day=Day("drawn_at")).filter(queue=queue_id, day__gte=since)
    return audits.values_list("day", "closer", "chance", "verdict").annotate(n=Count("*"))


@prepared
def _real(queue_id: int, since: datetime) -> QuerySet[Case, Any]:
    real = Case.objects.filter(queue=queue_id, verdict=Verdict.REAL, started_at__gte=since)
    closed = "closings", "sampled_on", "sampled_closer", "audit_chance"
    return real.values_list(Day("started_at"), *closed).annotate(Count("pk"))


def _stratum(chance: float, counts: Counter[str]) -> bounds.Stratum:
    real, clean, waiting = counts["real"], counts["clean"], counts["waiting"]
    # A case that closed twice keeps its first audit, and is counted only at its second close.
    return bounds.Stratum(
        chance, max(counts["closed"], real + clean + waiting), real, clean, waiting
    )

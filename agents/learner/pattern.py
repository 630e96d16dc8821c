"""What people have said of one signature, summed up once for all of a batch's cases."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from statistics import median
from typing import NamedTuple

from common.text import count
from triage import lessons

# Systems change. A verdict counts half after a month, and audits keep a live pattern's fresh.
HALF_LIFE = timedelta(days=30)
# How many noise verdicts one real verdict weighs. At 10, what is real on an entity once in 20
# times never closes there.
REAL_HERE, REAL_ELSEWHERE = 10, 3


class Taught(NamedTuple):
    at: datetime
    id: int
    pattern: str
    key: str
    is_real: bool
    by: int | None
    by__username: str | None
    by__full_name: str | None
    case: int | None
    began_at: datetime
    severity: int
    alerts_an_hour: float
    seconds: float
    title_values: list[str | None]


class Pattern:
    def __init__(self, taught: Sequence[Taught], now: datetime) -> None:
        """`taught` is oldest first."""
        self.taught, self.now = taught, now
        self.noise = [lesson for lesson in taught if not lesson.is_real]
        self.real = [lesson for lesson in taught if lesson.is_real]
        self.by_key: dict[str, list[Taught]] = defaultdict(list)
        for lesson in taught:
            self.by_key[lesson.key].append(lesson)
        since_real = [lesson for lesson in self.noise if not self.real or lesson > self.real[-1]]
        self.occasions = len(_occasions(since_real))

    def confidence(self, key: str) -> float:
        """Laplace's rule of succession, over faded occasions, with a real verdict weighing more."""
        against = REAL_HERE * self._weight([each for each in self.real if each.key == key])
        against += REAL_ELSEWHERE * self._weight([each for each in self.real if each.key != key])
        return (self._support + 1) / (self._support + 2 + against)

    @cached_property
    def reason(self) -> str:
        if not self.noise:
            return f"Called real {count(len(self.taught), 'time')}, and never noise."
        last = self.noise[-1]
        who = (
            f"by {last.by__full_name or last.by__username}" if last.by else "in an imported history"
        )
        return (
            f"Called noise {count(len(self.noise), 'time')} of {len(self.taught):,} on "
            f"{count(len(self.first_noise), 'host')}, last {who} on {last.at.day} {last.at:%B}."
        )

    @cached_property
    def first_noise(self) -> dict[str, datetime]:
        """For each entity on which it was called noise, when the first such case began."""
        return {lesson.key: lesson.began_at for lesson in reversed(self.noise)}

    @cached_property
    def last_spread(self) -> datetime:
        return max(self.first_noise.values())

    @cached_property
    def typical_rate(self) -> float:
        return median(lesson.alerts_an_hour for lesson in self.noise)

    @cached_property
    def worst_severity(self) -> int:
        return max(lesson.severity for lesson in self.noise)

    @cached_property
    def longest(self) -> timedelta:
        return timedelta(seconds=max(lesson.seconds for lesson in self.noise))

    @cached_property
    def names(self) -> dict[int, set[str | None]]:
        """The places in the title whose few values keep coming back, and so name things."""
        places = zip(*(lesson.title_values for lesson in self.noise), strict=False)
        seen = {place: set(values) for place, values in enumerate(places)}
        return {p: v for p, v in seen.items() if None not in v and len(v) <= len(self.noise) / 2}

    @cached_property
    def _support(self) -> float:
        return self._weight(self.noise)

    def _weight(self, taught: Sequence[Taught]) -> float:
        return sum(0.5 ** max(0.0, (self.now - at) / HALF_LIFE) for at in _occasions(taught))


def _occasions(taught: Sequence[Taught]) -> list[datetime]:
    return lessons.occasions((lesson.at, lesson.by) for lesson in taught)

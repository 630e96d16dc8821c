"""Columns for `chart.html`, laid out here because the pages allow no inline style or script."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import intcomma


class Part(NamedTuple):
    kind: str
    value: float
    words: str
    link: str = ""


class Bar(NamedTuple):
    part: Part
    x: str
    y: str
    width: str
    height: str


@dataclass(frozen=True)
class Chart:
    # For those who cannot see it.
    title: str
    columns: Sequence[Sequence[Part]]
    labels: Sequence[object] = ()

    @cached_property
    def top(self) -> float:
        return max((sum(part.value for part in column) for column in self.columns), default=0)

    @property
    def bars(self) -> list[Bar]:
        """In percentages of the drawing."""
        bars, step, top = [], 100 / len(self.columns), self.top
        for place, column in enumerate(self.columns):
            y = 100.0
            for part in column:
                if part.value:
                    height = max(1.5, 100 * part.value / top)
                    y = max(0.0, y - height)
                    sizes = (step * (place + 0.1), y, step * 0.8, height)
                    bars.append(Bar(part, *(f"{size:.2f}%" for size in sizes)))
        return bars


def over_time(title: str, times: Sequence[datetime], columns: int = 40) -> Chart | None:
    if len(set(times)) < 2:
        return None
    first, last = min(times), max(times)
    step = max(timedelta(microseconds=1), (last - first) / columns)
    counts = Counter(min(columns - 1, (time - first) // step) for time in times)
    parts = [[Part("plain", counts[at], intcomma(counts[at]))] for at in range(columns)]
    return Chart(title, parts, [first, last])

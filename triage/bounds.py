"""How many real cases are among those closed, judging by the random draws alone.

Each real case is drawn independently, with its own chance, so the number of real ones drawn is a
sum of unequal coin tosses. By Hoeffding's theorem of 1956, its tails are no heavier than those of
a binomial with the same mean. So each bound inverts an exact binomial test, with the real cases
placed where they would be hardest (or easiest) to draw. Nothing here is a normal approximation.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import exp, lgamma, log
from typing import NamedTuple

# On each side of a 95% interval.
TAIL = 0.025
LARGER_SAMPLES = (1, 1.25, 1.5, 2, 3, 4, 6, 8, 12, 20, 50)


@dataclass(frozen=True)
class Stratum:
    """The cases that closed with one chance of audit, and what became of those drawn."""

    chance: float
    closed: int
    real: int = 0
    clean: int = 0
    waiting: int = 0

    @property
    def drawn(self) -> int:
        return self.real + self.clean + self.waiting


class Tighter(NamedTuple):
    more_audits: int
    high: int
    # By how much each chance would have had to be larger.
    factor: float


def estimate(strata: Sequence[Stratum]) -> float:
    """Each real case found stands for as many as it took to draw it, and to get it answered."""
    return sum(
        min(s.closed - s.clean, s.real / s.chance * s.drawn / (s.real + s.clean))
        for s in strata
        if s.real
    )


def interval(strata: Sequence[Stratum]) -> tuple[int, int]:
    """An audit with no answer counts as real for the upper bound, and as clean for the lower."""
    real, waiting = sum(s.real for s in strata), sum(s.waiting for s in strata)
    possible = range(real, max(real, sum(s.closed - s.clean for s in strata)) + 1)
    hardest = sorted(strata, key=lambda stratum: stratum.chance)

    def could_be_so_few(cases: int) -> bool:
        mean = _mean(cases, hardest[::-1])
        return real < mean + 1 or _at_most(cases - real, cases, 1 - mean / cases) > TAIL

    def is_too_many(cases: int) -> bool:
        mean = _mean(cases, hardest)
        return real + waiting <= mean - 1 and _at_most(real + waiting, cases, mean / cases) <= TAIL

    low = min(bisect_left(possible, True, key=could_be_so_few), len(possible) - 1)
    high = max(bisect_left(possible, True, key=is_too_many) - 1, low)
    return possible[low], possible[high]


def to_halve_the_margin(strata: Sequence[Stratum]) -> Tighter | None:
    """How many more audits it takes, if they find misses at the same rate, and the new bound."""
    best = estimate(strata)
    margin = interval(strata)[1] - best
    if margin < 1:
        return None
    for factor in LARGER_SAMPLES:
        larger = [_enlarged(stratum, factor) for stratum in strata]
        if (high := interval(larger)[1]) - best <= margin / 2:
            more = sum(s.drawn for s in larger) - sum(s.real + s.clean for s in strata)
            return Tighter(more, high, factor)
    return None


def highest_rate(hits: int, trials: int) -> float:
    """The top of the exact 95% interval for a plain proportion, to a thousandth."""
    rates = [n / 1000 for n in range(1001) if n * trials > hits * 1000] or [1.0]
    return rates[bisect_left(rates[:-1], True, key=lambda p: _at_most(hits, trials, p) <= TAIL)]


def _enlarged(stratum: Stratum, factor: float) -> Stratum:
    chance = min(1.0, stratum.chance * factor)
    drawn = max(stratum.drawn, round(stratum.closed * chance))
    real = min(drawn, round(estimate([stratum]) * chance))
    return replace(stratum, chance=chance, real=real, clean=drawn - real, waiting=0)


def _mean(cases: int, filled_in_order: Sequence[Stratum]) -> float:
    mean = 0.0
    for stratum in filled_in_order:
        placed = min(cases, stratum.closed)
        mean, cases = mean + placed * stratum.chance, cases - placed
    return mean


def _at_most(hits: int, tosses: int, chance: float) -> float:
    """The binomial's lower tail, for `hits` below its mean, where the terms fall away quickly."""
    if chance >= 1:
        return 0.0
    ways = lgamma(tosses + 1) - lgamma(hits + 1) - lgamma(tosses - hits + 1)
    total = term = exp(ways + hits * log(chance) + (tosses - hits) * log(1 - chance))
    while hits and term > total * 1e-12:
        term *= hits * (1 - chance) / ((tosses - hits + 1) * chance)
        total, hits = total + term, hits - 1
    return total

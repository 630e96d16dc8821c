"""Estimates how often guesses are wrong at each confidence, and how well that is known.

Audits alone find too few errors to count on. So the estimate weighs many falling curves by how
well they explain all answers, also the plentiful ones just under the threshold. Whether a person
sees a request depends only on its confidence, so the answers in a band are a fair sample of it.
"""

from array import array
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise, product
from math import exp, log, sumprod

# The edges of the bands, in log-odds. They widen upwards, where risk changes slowly.
LOG_ODDS = [1.5 * 1.06**step - 1.5 for step in range(33)]
# The lowest confidence of each band. The last band has no upper end.
EDGES = [1 / (1 + exp(-edge)) for edge in LOG_ODDS[:-1]]

# A curve is a line from the log-odds of confidence to the log-odds of error, above a floor.
# Its level is taken at PIVOT, where answers are plentiful: from 1 error in 1,000 to 3 in 4.
PIVOT = 1.0
LEVELS = [step / 8 for step in range(-56, 9)]
# From next to none, for a useless confidence, to a cliff.
SLOPES = (0.1, 0.4, 0.7, 1.0, 1.25, 1.5, 1.7, 1.9, 2.2, 2.6)
# Errors that no confidence avoids: slips by people, and queues whose meaning has changed.
# They are multiples of the lowest floor that the caller is willing to believe in.
FLOORS = (1, 1.5, 2.2, 3.2, 4.5, 7, 12, 24, 60)
# A floor above this would make the surest guess no better than a coin.
MAX_FLOOR = 0.5
# Before any evidence, the odds of a floor fall with this power of its height.
# With less, two unlucky audits halt routing; with more, a real floor is noticed late.
FLOOR_DOUBT = 2.5
# A curve that is less likely than the best by this many log units adds nothing.
NEGLIGIBLE = 8


@dataclass(frozen=True)
class Curve:
    log_prior: float
    risks: Sequence[float]
    log_wrong: Sequence[float]
    log_right: Sequence[float]


def band_of(confidence: float) -> int:
    """-1 for a confidence under the lowest band."""
    return bisect_right(EDGES, confidence) - 1


class Risk:
    """What the counts of right and wrong guesses in each band say about the chance of error."""

    def __init__(self, right: Sequence[float], wrong: Sequence[float], floor: float) -> None:
        curves = _curves(floor)
        fits = [
            curve.log_prior + sumprod(right, curve.log_right) + sumprod(wrong, curve.log_wrong)
            for curve in curves
        ]
        best = max(fits)
        self._likely = [
            (exp(fit - best), curve.risks)
            for fit, curve in zip(fits, curves, strict=True)
            if fit > best - NEGLIGIBLE
        ]

    def errors(self, guesses: Sequence[float]) -> tuple[float, float]:
        """The expected errors among so many guesses in each band, and that figure's deviation."""
        total = mean = square = 0.0
        for weight, risks in self._likely:
            errors = sumprod(guesses, risks)
            total += weight
            mean += weight * errors
            square += weight * errors**2
        return mean / total, max(0.0, square / total - (mean / total) ** 2) ** 0.5


@lru_cache(maxsize=2)
def _curves(lowest_floor: float) -> list[Curve]:
    curves = []
    for level, slope, multiple in product(LEVELS, SLOPES, FLOORS):
        floor = min(lowest_floor * multiple, MAX_FLOOR)
        risks = [
            floor + (1 - floor) / (1 + exp(slope * ((low + high) / 2 - PIVOT) - level))
            for low, high in pairwise(LOG_ODDS)
        ]
        curves.append(
            Curve(
                -FLOOR_DOUBT * log(multiple),
                array("d", risks),
                array("d", map(log, risks)),
                array("d", (log(1 - risk) for risk in risks)),
            )
        )
    return curves

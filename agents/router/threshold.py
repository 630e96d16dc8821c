"""Decides how sure the router must be, from how its recent guesses turned out."""

from collections.abc import Sequence
from dataclasses import dataclass

# Long enough to hold a few hundred audits.
WINDOW = 4000


@dataclass(frozen=True)
class Outcome:
    confidence: float
    chance: float
    right: bool | None


def threshold(outcomes: Sequence[Outcome], target: float = 0.02) -> float | None:
    lowest, seen, wrong = None, 0.0, 0.0
    for outcome in sorted(outcomes, key=lambda o: -o.confidence):
        if outcome.right is not None:
            seen += 1 / outcome.chance
            wrong += (not outcome.right) / outcome.chance
            if wrong + 1 <= target * seen:
                lowest = outcome.confidence
    return lowest


def audit_chance(confidence: float, threshold: float) -> float:
    return 0.05

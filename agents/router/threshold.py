"""Decides how sure the router must be, from how its recent guesses turned out.

Web processes import this module, so it uses the standard library only.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from agents.router.risk import EDGES, Risk, band_of

# Long enough to hold a few hundred audits; fewer make the threshold jump.
WINDOW = 10_000
# An answer counts half after this share of the given outcomes: the model has changed since.
ANSWERS_HALF_LIFE = 0.75
# How many guesses fall into each band needs no answers, so the newest few tell it well.
GUESSES_HALF_LIFE = 0.05
# The expected error is held at this share of the target, as the errors among a few thousand
# requests scatter by luck alone.
HEADROOM = 0.9
# This share of the target is set aside for errors among the surest guesses. They are too rare
# for audits to measure, so a lucky run of audits must not spend it.
RESERVE = 0.25
# Deviations of the estimate that are added to it, so that thin evidence routes less.
CAUTION = 0.5
# Under about two in three a guess may be about anything. A desk of easy requests would
# otherwise spend its spare errors on routing texts that belong to no queue.
LOWEST_BAND = band_of(0.67)
# Fewer answers in the bands to be routed cannot tell a good router from a lucky one.
MIN_ANSWERS = 30
# A sudden change shows in this many requests long before it moves the whole window.
RECENT = 500
# Errors this many deviations over the expected are a change: chance does that once in hundreds.
SURPRISE = 3.0
# Even the surest guesses are checked, as only that reveals a queue whose meaning has changed.
BASE_AUDIT = 0.02
# Added at the threshold. An audit there costs least: it often spares an error, and it teaches.
EDGE_AUDIT = 0.15


@dataclass(frozen=True)
class Outcome:
    confidence: float
    # That it was put before a person: 1 if the router was unsure, else its audit chance.
    # The estimate compares only guesses of like confidence, so it need not weight by this.
    chance: float
    # None while no person has answered it.
    right: bool | None


@dataclass(frozen=True)
class Tally:
    """Guesses in each band of confidence."""

    made: list[float]
    right: list[float]
    wrong: list[float]

    def has_answers_from(self, band: int) -> bool:
        return sum(self.right[band:]) + sum(self.wrong[band:]) >= MIN_ANSWERS


def threshold(outcomes: Sequence[Outcome], target: float = 0.02) -> float | None:
    """The lowest confidence at which routing holds the target, or None if none is known to.

    Outcomes are oldest first. Whether one was put before a person may depend on its confidence
    and on luck, but not on whether it looked wrong to somebody.
    """
    outcomes = outcomes[-WINDOW:]
    tally = _tally(outcomes)
    if not tally.has_answers_from(LOWEST_BAND):
        return None
    risk = Risk(tally.right, tally.wrong, RESERVE * target)
    lowest = _lowest_safe(tally, risk, target)
    if lowest is None or len(outcomes) <= RECENT:
        return lowest
    recent = _tally(outcomes[-RECENT:])
    if not _is_surprising(recent, risk, band_of(lowest)):
        return lowest
    again = _lowest_safe(recent, Risk(recent.right, recent.wrong, RESERVE * target), target)
    return None if again is None else max(lowest, again)


def audit_chance(confidence: float, threshold: float) -> float:
    """Never 0, and highest at the threshold."""
    if confidence <= threshold:
        return BASE_AUDIT + EDGE_AUDIT
    doubt = max(0.0, 1 - confidence) / (1 - threshold)
    return BASE_AUDIT + EDGE_AUDIT * doubt**2


def _tally(outcomes: Sequence[Outcome]) -> Tally:
    made, right, wrong = ([0.0] * len(EDGES) for _ in range(3))
    for age, outcome in enumerate(reversed(outcomes)):
        band = band_of(outcome.confidence)
        if band < 0:
            continue
        passed = age / len(outcomes)
        made[band] += 0.5 ** (passed / GUESSES_HALF_LIFE)
        if outcome.right is not None:
            (right if outcome.right else wrong)[band] += 0.5 ** (passed / ANSWERS_HALF_LIFE)
    return Tally(made, right, wrong)


def _lowest_safe(tally: Tally, risk: Risk, target: float) -> float | None:
    excess_below = None
    for band in range(LOWEST_BAND, len(EDGES)):
        if not tally.has_answers_from(band):
            break
        routed = [0.0] * band + [
            made * (1 - audit_chance(edge, EDGES[band]))
            for made, edge in zip(tally.made[band:], EDGES[band:], strict=True)
        ]
        errors, deviation = risk.errors(routed)
        excess = errors + CAUTION * deviation - HEADROOM * target * sum(routed)
        if excess < 0:
            if excess_below is None:
                return EDGES[band]
            # A band holds a few percent of all requests, so route as much of the next as is safe.
            part = excess / (excess - excess_below)
            return EDGES[band] - part * (EDGES[band] - EDGES[band - 1])
        excess_below = excess
    return None


def _is_surprising(recent: Tally, risk: Risk, band: int) -> bool:
    answered = [r + w for r, w in zip(recent.right, recent.wrong, strict=True)]
    expected, _ = risk.errors([0.0] * band + answered[band:])
    # The 1 keeps a single error from counting as a change where hardly any is expected.
    return bool(sum(recent.wrong[band:]) > expected + SURPRISE * expected**0.5 + 1)

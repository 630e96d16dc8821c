"""The one place that tells the time, so that a simulation can drive the production code."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime


@dataclass
class Simulation:
    now: datetime


_simulations: list[Simulation] = []


def now() -> datetime:
    return _simulations[-1].now if _simulations else datetime.now(UTC)


@contextmanager
def simulated(start: datetime) -> Iterator[Simulation]:
    """Stop the clock for the whole process. Assign to the result's `now` to move it."""
    _simulations.append(Simulation(start))
    try:
        yield _simulations[-1]
    finally:
        _simulations.pop()

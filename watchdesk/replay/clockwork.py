"""Feeds a history to a desk on a simulated clock."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import chain
from typing import Protocol

from accounts.models import User
from common import clock
from triage.histories import History
from triage.intake.cleaning import Incoming

STEP = timedelta(seconds=60)
ANSWERS_AFTER = timedelta(minutes=15)


@dataclass(frozen=True, slots=True)
class Outcome:
    by_person: bool
    reason: str = ""
    queue: str = ""


class Desk(Protocol):
    def take(self, rows: list[Incoming]) -> None:
        """Receive the rows whose time has come, and let the agents finish."""

    def work(self) -> None:
        """Let the simulated analyst do what is due."""

    def next_due(self) -> datetime | None: ...

    def outcomes(self) -> Iterator[Outcome]: ...

    def summary(self) -> Iterator[str]: ...


def analyst() -> User:
    return User.objects.create(
        username="analyst", full_name="the simulated analyst", is_superuser=True
    )


def run(history: History, make: Callable[[], Desk], progress: Callable[[int], None]) -> Desk:
    rows = iter(history)
    first = next(rows)
    # Each step ends a second before a whole minute, so that an hour's rows arrive within it.
    with clock.simulated(first[0].replace(second=59, microsecond=999_999)) as simulation:
        desk, batch, due = make(), list[Incoming](), None

        def step() -> None:
            nonlocal due
            if batch:
                desk.take(batch)
                progress(len(batch))
                batch.clear()
                due = desk.next_due()
            if due and due <= simulation.now:
                desk.work()
                due = desk.next_due()
            simulation.now += STEP

        for at, row in chain([first], rows):
            while at > simulation.now:
                step()
            batch.append(row)
        while batch or due:
            step()
    return desk

"""The ways in which a case can differ from the noise that shares its title.

docs/benchmarks.md gives what each costs and catches.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from statistics import median

from agents.learner.facts import Facts, Taught
from triage.vocabulary import Guard

DAY = timedelta(days=1)

# A case is often answered after a quarter of an hour, so a whole hour of it may well be four times
# as large. Under ten alerts, a multiple means little.
BURST_FACTOR, SMALLEST_BURST = 4, 10
# What a source resolves by itself may take twice as long as it ever has, or else an hour.
LASTING_FACTOR, SHORTEST_LASTING = 2, timedelta(hours=1)

# Routine is what comes so often that its coming says nothing: on this entity at least 8 times and
# 4 a day, or across the queue about hourly. Anything else is rare, and gets the further guards.
ROUTINE_CASES, ROUTINE_A_DAY_HERE, ROUTINE_A_DAY_ANYWHERE = 8, 4, 24

# A rare title that was quiet for half a day is a new story, unless it keeps its usual hour or
# people have called it noise on this entity again and again.
SILENCE = timedelta(hours=12)
USUAL_HOUR = timedelta(minutes=45)
VOUCHED_HERE = 3

# A new entity is no surprise for a title that is still spreading: called noise on two or more,
# a quarter of its cases the first on theirs, and the latest of those within three hours.
SPREAD_ENTITIES, SPREAD_SHARE, SPREAD_WITHIN = 2, 0.25, timedelta(hours=3)


class Limits:
    """How far people's noise verdicts vouch for one case."""

    def __init__(self, facts: Facts, noise: Sequence[Taught]) -> None:
        self.facts, self.case, self.noise = facts, facts.case, noise
        self.here = [lesson for lesson in facts.lessons if lesson.key == self.case.key]
        self.noise_here = [lesson for lesson in self.here if not lesson.is_real]
        self.silence = timedelta(seconds=self.case.silence or 0)

    def objection(self) -> Guard | None:
        if self.here and self.here[-1].is_real:
            return Guard.CONTRADICTED
        if not self.here and not self._is_spreading():
            return Guard.NEW_ENTITY
        if self.case.severity > max(lesson.severity for lesson in self.noise_here or self.noise):
            return Guard.WORSE
        if self.case.alert_count > self.most_alerts():
            return Guard.BURST
        routine = self._is_routine()
        if not routine and self._breaks_a_silence():
            return Guard.SILENCE
        if any(real.casts_doubt_on(self.case, is_routine=routine) for real in self.facts.reals):
            return Guard.NEAR_REAL
        return None

    def most_alerts(self) -> int:
        typical = median(lesson.alerts_an_hour for lesson in self.noise)
        usual = max([typical, *(lesson.alerts_an_hour for lesson in self.noise_here)])
        return max(SMALLEST_BURST, int(BURST_FACTOR * usual))

    def until(self) -> datetime | None:
        """A source that says when it ends sends nothing new while it lasts, so a clock must."""
        if not self.case.has_state:
            return None
        longest = timedelta(seconds=max(lesson.seconds for lesson in self.noise))
        return self.case.first_seen + max(SHORTEST_LASTING, LASTING_FACTOR * longest)

    def _is_spreading(self) -> bool:
        anywhere = self.facts.anywhere
        return (
            len({lesson.key for lesson in self.noise}) >= SPREAD_ENTITIES
            and anywhere.entities - 1 >= SPREAD_SHARE * (anywhere.cases - 1)
            and self.silence <= SPREAD_WITHIN
        )

    def _is_routine(self) -> bool:
        here, anywhere, began = self.facts.here, self.facts.anywhere, self.case.first_seen
        before = here.cases - 1
        if self.silence > DAY or not before:
            return False
        if before >= max(ROUTINE_CASES, ROUTINE_A_DAY_HERE * (began - here.since) / DAY):
            return True
        days = max(0.5, (began - anywhere.since) / DAY)
        return anywhere.cases - anywhere.entities >= ROUTINE_A_DAY_ANYWHERE * days

    def _breaks_a_silence(self) -> bool:
        if self.silence <= SILENCE or len(self.noise_here) >= VOUCHED_HERE:
            return False
        gaps = (self.case.first_seen - lesson.began_at for lesson in self.noise)
        return not any(min(gap % DAY, -gap % DAY) <= USUAL_HOUR for gap in gaps if gap > DAY / 2)

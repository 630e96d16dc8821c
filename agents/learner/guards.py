"""The ways in which a case can differ from the noise that shares its title.

docs/benchmarks.md gives what each costs and catches.
"""

from datetime import datetime, timedelta

from agents.learner.facts import Facts
from triage.vocabulary import Guard

DAY = timedelta(days=1)

# Ordinary hours differ by two or three times. Under ten alerts, a multiple means little.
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

# A new entity is no surprise while a title is going round: at least half of its cases were the
# first on theirs, and people called it noise on a new one within three hours. Each entity that they
# vouched for covers one more that they have not, so its own closes cannot keep this going.
SPREAD_ENTITIES, SPREAD_SHARE, SPREAD_WITHIN = 2, 0.5, timedelta(hours=3)


class Limits:
    """How far people's noise verdicts vouch for one case."""

    def __init__(self, facts: Facts) -> None:
        self.facts, self.case, self.pattern = facts, facts.case, facts.pattern
        self.here = self.pattern.by_key.get(self.case.key, [])
        self.noise_here = [lesson for lesson in self.here if not lesson.is_real]
        self.silence = timedelta(seconds=self.case.silence or 0)

    def objection(self) -> Guard | None:
        case, pattern = self.case, self.pattern
        if self.here and self.here[-1].is_real:
            return Guard.CONTRADICTED
        if not self.here and not self._is_spreading():
            return Guard.NEW_ENTITY
        values = dict(enumerate(case.title_values))
        if any(values.get(place) not in known for place, known in pattern.names.items()):
            return Guard.NEW_VALUE
        if case.severity > max(
            (each.severity for each in self.noise_here), default=pattern.worst_severity
        ):
            return Guard.WORSE
        if case.alert_count > self.most_alerts():
            return Guard.BURST
        routine = self._is_routine()
        if not routine and self._breaks_a_silence():
            return Guard.SILENCE
        if any(real.casts_doubt_on(case, is_routine=routine) for real in self.facts.reals):
            return Guard.NEAR_REAL
        return None

    def most_alerts(self) -> int:
        """One harmless burst vouches for its own size, and only a second for a multiple of it."""
        rates = sorted(lesson.alerts_an_hour for lesson in self.noise_here)[-2:] or [0.0]
        usual = max(self.pattern.typical_rate, rates[0])
        return int(max(SMALLEST_BURST, BURST_FACTOR * usual, rates[-1]))

    def until(self) -> datetime | None:
        """A source that says when it ends sends nothing new while it lasts, so a clock must."""
        if not self.case.has_state:
            return None
        return self.case.first_seen + max(SHORTEST_LASTING, LASTING_FACTOR * self.pattern.longest)

    def _is_spreading(self) -> bool:
        anywhere, vouched = self.facts.anywhere, len(self.pattern.first_noise)
        return (
            vouched >= SPREAD_ENTITIES
            and anywhere.entities <= 2 * vouched
            and anywhere.entities - 1 >= SPREAD_SHARE * (anywhere.cases - 1)
            and self.case.first_seen - self.pattern.last_spread <= SPREAD_WITHIN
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
        gaps = (self.case.first_seen - lesson.began_at for lesson in self.pattern.noise)
        return not any(min(gap % DAY, -gap % DAY) <= USUAL_HOUR for gap in gaps if gap > DAY / 2)

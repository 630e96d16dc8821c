"""What the dashboard counts. Each figure has its count here, and the filter for its cases."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from functools import cached_property

from django.db.models import Q, QuerySet
from django.db.models.functions import Right
from django.db.models.lookups import Exact

from common import bulk, clock
from common.prepared import prepared
from triage.models import Case, Figure, Intake, Queue
from triage.vocabulary import Verdict

AUTO, DONE, WAITING = "auto", "done", "waiting"
OUTCOMES = {
    AUTO: Q(verdict="", closer__gt=""),
    **{verdict: Q(verdict=verdict) for verdict in Verdict.values},
    DONE: Q(verdict="", closer="", closed_at__isnull=False),
    WAITING: Q(verdict="", closed_at=None),
}
# The times from a case's start to its verdict that are told apart. Past the last is one more.
SPANS = [timedelta(minutes=minutes) for minutes in (5, 15, 60, 4 * 60, 24 * 60)]


def recount(cases: Sequence[Case]) -> None:
    """Move each case to the row that it now belongs in. Save `counted_as` afterwards."""
    changes: Counter[str] = Counter()
    for case in cases:
        if (row := _row(case)) != case.counted_as:
            changes[case.counted_as] -= 1
            changes[row] += 1
            case.counted_as = row
    rows = {}
    for row, change in changes.items():
        if row:
            queue, day, outcome, is_open, took = row.split()
            rows[int(queue), date.fromisoformat(day), outcome, is_open == "1", int(took)] = change
    bulk.add_up(Figure, ["queue", "day", "outcome", "is_open", "took"], "cases", rows)


def count_alerts(by_queue: Counter[int]) -> None:
    day = clock.now().date()
    bulk.add_up(Intake, ["queue", "day"], "alerts", {(pk, day): n for pk, n in by_queue.items()})


def took(place: int) -> Q:
    """The cases that `Figure.took` counts under `place`."""
    return Q(Exact(Right("counted_as", 1), str(place)))


def answered(queue: Queue, **figure: object) -> Q:
    """The cases with a verdict that some figures count, in a way that an index can find."""
    rows = Figure.objects.filter(queue=queue, cases__gt=0, **figure)
    names = [_name(queue.pk, *row) for row in rows.values_list("day", "outcome", "is_open", "took")]
    return Q(counted_as__among=names, verdict_at__isnull=False)


class Period:
    """The cases that began in a queue's last so many days, by UTC."""

    def __init__(self, queue: Queue, days: int) -> None:
        self.queue, today = queue, clock.now().date()
        self.days = [today - timedelta(days=ago) for ago in reversed(range(days))]
        self.by_day: Counter[tuple[date, str]] = Counter()
        self.by_outcome: Counter[str] = Counter()
        self.by_time_taken: Counter[int] = Counter()
        # Of any day, however long ago.
        self.open_by_day: Counter[date] = Counter()
        for day, outcome, is_open, place, cases in _figures(queue.pk, self.days[0]):
            if is_open:
                self.open_by_day[day] += cases
            if day >= self.days[0]:
                self.by_day[day, outcome] += cases
                self.by_outcome[outcome] += cases
                self.by_time_taken[place] += cases

    @cached_property
    def alerts(self) -> int:
        return sum(_alerts_a_day(self.queue.pk, self.days[0]))


@prepared
def _figures(queue_id: int, since: date) -> QuerySet[Figure, tuple[date, str, bool, int, int]]:
    rows = Figure.objects.filter(Q(day__gte=since) | Q(is_open=True), queue=queue_id, cases__gt=0)
    return rows.values_list("day", "outcome", "is_open", "took", "cases")


@prepared
def _alerts_a_day(queue_id: int, since: date) -> QuerySet[Intake, int]:
    return Intake.objects.filter(queue=queue_id, day__gte=since).values_list("alerts", flat=True)


def _row(case: Case) -> str:
    outcome = case.verdict or (AUTO if case.closer else DONE if case.is_closed else WAITING)
    place = 1 + bisect_left(SPANS, case.verdict_at - case.started_at) if case.verdict_at else 0
    return _name(case.queue_id, case.started_at.date(), outcome, not case.is_closed, place)


def _name(queue_id: int, day: date, outcome: str, is_open: bool, place: int) -> str:
    return f"{queue_id} {day} {outcome} {is_open:d} {place}"

"""Running counts of how often each signature is seen, in all and on each entity."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from operator import attrgetter
from typing import Any

from django.db.models import QuerySet

from common import bulk
from common.prepared import prepared
from triage.models import Case, Tally


@dataclass(slots=True)
class Count:
    """A row of `Tally`, at a fraction of a model's cost."""

    key: str
    cases: int
    alerts: int
    since: datetime
    last: datetime
    entities: int


FIELDS = [each.name for each in fields(Count)]
REPLACE = "(key) DO UPDATE SET " + ", ".join(f'"{name}" = excluded."{name}"' for name in FIELDS[1:])


def of(cases: Sequence[Case]) -> dict[str, Count]:
    """By `pattern` and by `key`."""
    if cases and all(case.tallies is cases[0].tallies for case in cases) and cases[0].tallies:
        return cases[0].tallies
    return _read(cases)


def _read(cases: Sequence[Case]) -> dict[str, Count]:
    keys = {key for case in cases for key in (case.pattern, case.key)}
    return {row[0]: Count(*row) for row in _rows(keys)}


@prepared
def _rows(keys: Collection[str]) -> QuerySet[Tally, Any]:
    return Tally.objects.filter(key__among=keys).values_list(*FIELDS)


def add(grown: Sequence[tuple[Case, int]]) -> dict[str, Count]:
    """Count cases, each with its number of new alerts. One that has no id yet counts as new,
    and is told its `silence`. Call it inside `changing_cases()`.
    """
    tallies = _read([case for case, _ in grown])
    known = len(tallies)
    for case, alerts in grown:
        pattern, spreads, is_new = tallies.get(case.pattern), case.key not in tallies, not case.pk
        if is_new and pattern:
            case.silence = max(0.0, (case.first_seen - pattern.last).total_seconds())
        for key in case.pattern, case.key:
            at = case.first_seen
            tally = tallies.get(key) or tallies.setdefault(key, Count(key, 0, 0, at, at, 0))
            tally.cases += is_new
            tally.alerts += alerts
            tally.since, tally.last = min(tally.since, at), max(tally.last, case.last_seen)
            tally.entities += spreads
    rows = list(map(attrgetter(*FIELDS), tallies.values()))
    bulk.insert(Tally, FIELDS, rows[:known], on_conflict=REPLACE)
    bulk.insert(Tally, FIELDS, rows[known:])
    return tallies

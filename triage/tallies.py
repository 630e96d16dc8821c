"""Running counts of how often each signature is seen, in all and on each entity."""

from collections.abc import Sequence

from common import bulk
from triage.models import Case, Tally

FIELDS = ["key", "cases", "alerts", "since", "last", "entities"]
REPLACE = "(key) DO UPDATE SET " + ", ".join(f'"{name}" = excluded."{name}"' for name in FIELDS[1:])


def add(grown: Sequence[tuple[Case, int]]) -> None:
    """Count cases, each with its number of new alerts. One that is not yet saved counts as new,
    and is told its `silence`. Call it inside `changing_cases()`.
    """
    tallies = Tally.objects.in_bulk({key for case, _ in grown for key in (case.pattern, case.key)})
    for case, alerts in grown:
        pattern, spreads = tallies.get(case.pattern), case.key not in tallies
        if case.pk is None and pattern:
            case.silence = max(0.0, (case.first_seen - pattern.last).total_seconds())
        for key in case.pattern, case.key:
            at = case.first_seen
            tally = tallies.get(key) or tallies.setdefault(key, Tally(key, 0, 0, at, at, 0))
            tally.cases += case.pk is None
            tally.alerts += alerts
            tally.since, tally.last = min(tally.since, at), max(tally.last, case.last_seen)
            tally.entities += spreads
    rows = ([getattr(tally, name) for name in FIELDS] for tally in tallies.values())
    bulk.insert(Tally, FIELDS, rows, on_conflict=REPLACE)

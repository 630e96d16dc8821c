"""What is known around cases. The enricher and the case page read the same facts from here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import chain
from typing import Any

from django.db.models import Count, Max, Q, QuerySet

from common.prepared import prepared
from triage import sightings, tallies
from triage.models import Case
from triage.placing import hour_of
from triage.vocabulary import Verdict

RELATED_LIMIT = 20
# Of a long case, the last day is what "at the same time" means.
RELATED_HOURS = 24


@dataclass
class Record:
    """The past of a signature, everywhere in a queue or on one entity, less the case in hand."""

    cases: int = 0
    alerts: int = 0
    since: datetime | None = None
    verdicts: dict[str, int] = field(default_factory=dict)
    last_verdict: str = ""
    last_verdict_at: datetime | None = None

    def add_verdicts(self, verdict: str, number: int, latest: datetime) -> None:
        self.verdicts[verdict] = self.verdicts.get(verdict, 0) + number
        if self.last_verdict_at is None or latest > self.last_verdict_at:
            self.last_verdict, self.last_verdict_at = verdict, latest


@dataclass
class History:
    anywhere: Record
    here: Record


def histories(cases: Sequence[Case]) -> dict[int, History]:
    counts = tallies.of(cases)
    said: dict[str, Record] = defaultdict(Record)
    in_hand = cases[0].pk if len(cases) == 1 else 0
    rows = _verdicts({case.pattern for case in cases}, in_hand, by="pattern")
    answered = {row[0] for row in rows}
    if keys := {case.key for case in cases if case.pattern in answered}:
        rows += _verdicts(keys, in_hand, by="key")
    for key, *counts_and_times in rows:
        for at, verdict in enumerate(Verdict.values):
            if number := counts_and_times[2 * at]:
                said[key].add_verdicts(verdict, number, counts_and_times[2 * at + 1])

    nothing = Record()

    def record(case: Case, key: str) -> Record:
        tally, verdicts = counts[key], said.get(key) or nothing
        return Record(
            cases=tally.cases - 1,
            alerts=max(0, tally.alerts - case.alert_count),
            since=tally.since,
            verdicts=verdicts.verdicts,
            last_verdict=verdicts.last_verdict,
            last_verdict_at=verdicts.last_verdict_at,
        )

    return {case.pk: History(record(case, case.pattern), record(case, case.key)) for case in cases}


def earlier_verdicts(case: Case, limit: int) -> list[Case]:
    return _last_answered(case.pattern, case.pk, limit=limit)


def _answered(but_id: int) -> QuerySet[Case]:
    return Case.objects.filter(verdict_at__isnull=False).exclude(pk=but_id)


@prepared
def _verdicts(keys: Collection[str], but_id: int, *, by: str) -> QuerySet[Case, Any]:
    """Each with the count and last time of each verdict. Grouping by verdict would sort them."""
    figures = {
        f"{verdict}_{of.name}": of("verdict_at", filter=Q(verdict=verdict))
        for verdict in Verdict.values
        for of in (Count, Max)
    }
    return _answered(but_id).filter(**{f"{by}__among": keys}).values_list(by).annotate(**figures)


@prepared
def _last_answered(pattern: str, but_id: int, *, limit: int) -> QuerySet[Case]:
    said = ("entities", "verdict", "verdict_at", "verdict_by__username", "verdict_by__full_name")
    others = _answered(but_id).filter(pattern=pattern).select_related("verdict_by").only(*said)
    return others.order_by("-verdict_at")[:limit]


def related(
    cases: Sequence[Case], queue_ids: Collection[int] | None = None
) -> dict[int, list[int]]:
    """The newest other cases on the same entities within about an hour.

    They come from `queue_ids`, or else from each case's own queue.
    """
    if queue_ids is not None and not queue_ids:
        return {case.pk: [] for case in cases}
    wanted = {
        case.pk: [
            sightings.Slot(entity.key, queue_id, *_hours(case))
            for entity in case.entity_list
            for queue_id in queue_ids or [case.queue_id]
        ]
        for case in cases
    }
    # A case is seen once in each of its hours. A slot has one more at each end.
    hours = max((s.last_hour - s.first_hour - 1 for s in chain(*wanted.values())), default=1)
    seen = sightings.newest(chain(*wanted.values()), RELATED_LIMIT * hours + 3)
    return {
        pk: sorted({other for slot in mine for other in seen.get(slot, ())} - {pk}, reverse=True)[
            :RELATED_LIMIT
        ]
        for pk, mine in wanted.items()
    }


def _hours(case: Case) -> tuple[int, int]:
    last = hour_of(case.last_seen)
    return max(hour_of(case.first_seen), last - RELATED_HOURS) - 1, last + 1

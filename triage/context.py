"""What is known around cases. The enricher and the case page read the same facts from here."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from django.db.models import Count, F, Max, Window
from django.db.models.functions import RowNumber

from triage.models import Case, Sighting, Tally
from triage.placing import hour_of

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
    keys = {key for case in cases for key in (case.pattern, case.key)}
    tallies = Tally.objects.in_bulk(keys)
    said: dict[str, Record] = defaultdict(Record)
    answered = Case.objects.filter(
        pattern__in={case.pattern for case in cases}, verdict_at__isnull=False
    )
    if len(cases) == 1:
        answered = answered.exclude(pk=cases[0].pk)
    for pattern, key, verdict, number, latest in answered.values_list(
        "pattern", "key", "verdict"
    ).annotate(Count("pk"), Max("verdict_at")):
        said[pattern].add_verdicts(verdict, number, latest)
        said[key].add_verdicts(verdict, number, latest)

    def record(case: Case, key: str) -> Record:
        tally, verdicts = tallies[key], said[key]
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
    answered = Case.objects.filter(pattern=case.pattern, verdict_at__isnull=False)
    return list(
        answered.exclude(pk=case.pk).select_related("verdict_by").order_by("-verdict_at")[:limit]
    )


def related(
    cases: Sequence[Case], queue_ids: Collection[int] | None = None
) -> dict[int, list[int]]:
    """The newest other cases on the same entities within about an hour.

    They come from `queue_ids`, or else from each case's own queue.
    """
    if queue_ids is not None and not queue_ids:
        return {case.pk: [] for case in cases}
    wanted = {case.pk: _slots(case) for case in cases}
    slots = {slot for each in wanted.values() for slot in each}
    rows = (
        Sighting.objects.filter(
            entity__in={entity for entity, _ in slots},
            hour__in={hour for _, hour in slots},
            queue__in=queue_ids or {case.queue_id for case in cases},
        )
        .alias(
            place=Window(
                RowNumber(), partition_by=["entity", "hour", "queue"], order_by=F("case").desc()
            )
        )
        .filter(place__lte=RELATED_LIMIT + 1)
        .values_list("entity", "hour", "queue", "case")
    )
    seen = defaultdict(list)
    for entity, hour, queue_id, case_id in rows:
        seen[entity, hour].append((queue_id, case_id))
    return {
        case.pk: sorted(
            {
                case_id
                for slot in wanted[case.pk]
                for queue_id, case_id in seen.get(slot, ())
                if case_id != case.pk and (queue_ids or queue_id == case.queue_id)
            },
            reverse=True,
        )[:RELATED_LIMIT]
        for case in cases
    }


def _slots(case: Case) -> list[tuple[str, int]]:
    last = hour_of(case.last_seen)
    first = max(hour_of(case.first_seen), last - RELATED_HOURS)
    return [(e.key, hour) for e in case.entity_list for hour in range(first - 1, last + 2)]

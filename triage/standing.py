"""What the gate must know of queues and closers for one batch, read only if it is needed."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from functools import cached_property

from django.db.models import QuerySet

from common import clock
from common.prepared import prepared, replanned
from triage import intrusions, neighbours
from triage.models import Audit, Case, Queue, Review, Standing
from triage.vocabulary import Criticality

# A long weekend passes. After it, nobody is checking, so nothing learned may close.
AUDIT_PATIENCE = timedelta(days=3)
# A closer is young until this many of its audits have come back clean.
PROVEN_AFTER_AUDITS = 2
# Each multiplies the chance of an audit. A miss on an important asset costs more; most closers are
# young for a long time, so a larger factor for them would be most of the audits.
YOUNG, IMPORTANT = 1.5, 2


class Standings:
    def __init__(self, cases: Sequence[Case], closers: set[str]) -> None:
        self._queue_ids, self._closers = {case.queue_id for case in cases}, closers
        self._closed_ids = [case.pk for case in cases if case.is_auto_closed]

    @cached_property
    def queues(self) -> dict[int, Queue]:
        return {queue.pk: queue for queue in _queues(self._queue_ids)}

    @cached_property
    def paused(self) -> set[int]:
        return paused_queues(self._queue_ids)

    @cached_property
    def _records(self) -> dict[tuple[int, str], Standing]:
        rows = _standings(self._queue_ids, self._closers)
        return {(row.queue_id, row.closer): row for row in rows}

    @cached_property
    def _under_attack(self) -> dict[int, set[str]]:
        return intrusions.entities_under_attack(self._queue_ids)

    @cached_property
    def near_a_miss(self) -> set[int]:
        """The closed cases that the review of a miss has yet to reopen."""
        found: set[int] = set()
        for miss in _misses_in_review() if self._closed_ids else []:
            found.update(neighbours.those_near_miss(miss, self._closed_ids))
        return found

    def is_under_attack(self, case: Case) -> bool:
        attacked = self._under_attack.get(case.queue_id)
        return bool(attacked and attacked & intrusions.spellings(case.entity_list))

    def is_suspended(self, case: Case, closer: str) -> bool:
        record = self._records.get((case.queue_id, closer))
        return bool(record and record.suspended_at)

    def audit_chance(self, case: Case, closer: str) -> float:
        record = self._records.get((case.queue_id, closer))
        chance = self.queues[case.queue_id].audit_rate
        if record is None or record.clean_audits < PROVEN_AFTER_AUDITS:
            chance *= YOUNG
        if case.criticality >= Criticality.HIGH:
            chance *= IMPORTANT
        return min(1.0, round(chance, 6))


@prepared
def _queues(ids: Collection[int]) -> QuerySet[Queue]:
    return Queue.objects.filter(pk__among=ids)


@replanned
def _standings(queue_ids: Collection[int], closers: Collection[str]) -> QuerySet[Standing]:
    return Standing.objects.filter(queue__among=queue_ids, closer__among=closers)


@prepared
def _misses_in_review() -> QuerySet[Review, str]:
    return Review.objects.filter(of=Review.Of.MISS).values_list("subject", flat=True)


def paused_queues(queue_ids: set[int]) -> set[int]:
    overdue = Audit.objects.filter(
        queue__in=queue_ids,
        answered_at=None,
        ready_at__lt=clock.now() - AUDIT_PATIENCE,
        case__closed_at__isnull=False,
    )
    return set(overdue.values_list("queue", flat=True).distinct())

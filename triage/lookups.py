"""The answers of lookups, as conditions see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from common import clock
from triage.models import Case, Lookup
from triage.vocabulary import Entity


class Lookups:
    """Those of some cases, read in one go when first needed. An expired one is not there."""

    def __init__(self, cases: Iterable[Case]) -> None:
        self._given = cases

    def of(self, entities: Sequence[Entity], case_id: int) -> dict[str, object]:
        """By tool, its answer for the first entity of its kind. Null means that it found none."""
        first = {entity.kind: entity for entity in reversed(entities)}
        queue_id = self._cases[case_id].queue_id
        return {
            lookup.tool: lookup.result
            for entity in first.values()
            for lookup in self._fresh[entity.key]
            if lookup.kind == entity.kind and (lookup.queues is None or queue_id in lookup.queues)
        }

    def edition(self, entities: Sequence[Entity]) -> list[tuple[str, str]]:
        """It stays the same while the answers about `entities` do."""
        return [(each.tool, each.result_json) for e in entities for each in self._fresh[e.key]]

    @cached_property
    def _cases(self) -> dict[int, Case]:
        return {case.pk: case for case in self._given}

    @cached_property
    def _fresh(self) -> dict[str, list[Lookup]]:
        fresh = Lookup.objects.filter(owner="", error="", expires_at__gt=clock.now()).order_by("pk")
        keys = {entity.key for case in self._cases.values() for entity in case.entity_list}
        found = defaultdict(list)
        for lookup in fresh.filter(key__among=keys):
            found[lookup.key].append(lookup)
        return found

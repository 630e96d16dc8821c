"""The answers of lookups, as conditions see them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

from common import clock
from triage.models import Lookup
from triage.vocabulary import Entity

CHUNK = 5_000


class Lookups:
    """Those of some entities, read in one go when first needed. An expired one is not there."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        self._keys = list({entity.key for entity in entities})

    def of(self, entities: Sequence[Entity]) -> dict[str, object]:
        """By tool, its answer for the first entity of its kind. Null means that it found none."""
        first = {entity.kind: entity for entity in reversed(entities)}
        return {
            lookup.tool: lookup.result
            for entity in first.values()
            for lookup in self._fresh[entity.key]
            if lookup.kind == entity.kind
        }

    def edition(self, entities: Sequence[Entity]) -> list[tuple[str, str]]:
        """It stays the same while the answers about `entities` do."""
        return [(each.tool, each.result_json) for e in entities for each in self._fresh[e.key]]

    @cached_property
    def _fresh(self) -> dict[str, list[Lookup]]:
        fresh = Lookup.objects.filter(owner="", error="", expires_at__gt=clock.now()).order_by("pk")
        found = defaultdict(list)
        for at in range(0, len(self._keys), CHUNK):
            for lookup in fresh.filter(key__in=self._keys[at : at + CHUNK]):
                found[lookup.key].append(lookup)
        return found

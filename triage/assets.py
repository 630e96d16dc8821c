"""Which assets a case is about, and keeping the list of them."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from common.errors import Invalid
from common.prepared import prepared
from triage.models import Asset, AssetName
from triage.vocabulary import Criticality, Entity

CHUNK = 5_000


@dataclass(frozen=True, slots=True)
class AssetFact:
    name: str
    owner: str = ""
    # Nobody has said that an unlisted asset is unimportant.
    criticality: Criticality = Criticality.MEDIUM
    listed: bool = False


class Inventory:
    """The assets behind some entities, read in one go."""

    def __init__(self, entities: Iterable[Entity]) -> None:
        keys = {key for entity in entities for key in (entity.key, *likely_names(entity))}
        self._listed = {
            key: AssetFact(name, owner, Criticality(criticality), listed=True)
            for key, name, owner, criticality in (_named(keys) if keys else ())
        }

    def of(self, entities: Sequence[Entity]) -> list[AssetFact]:
        """Most critical first, and never empty: the first entity counts even if it is unlisted."""
        if not self._listed:
            return [AssetFact(entities[0].value if entities else "")]
        first = (
            self._find(entities[0]) or AssetFact(entities[0].value) if entities else AssetFact("")
        )
        found = dict.fromkeys([first, *filter(None, map(self._find, entities[1:]))])
        return sorted(found, key=lambda asset: (-asset.criticality, not asset.listed))

    def _find(self, entity: Entity) -> AssetFact | None:
        if entity.key in self._listed:
            return self._listed[entity.key]
        guess = next(filter(None, map(self._listed.get, likely_names(entity))), None)
        # A guess may raise the stakes, and never lower them.
        return guess if guess and guess.criticality >= Criticality.MEDIUM else None


@prepared
def _named(keys: Collection[str]) -> QuerySet[AssetName, tuple[str, str, str, int]]:
    names = AssetName.objects.filter(key__among=keys)
    return names.values_list("key", "asset__name", "asset__owner", "asset__criticality")


def index_names(assets: Sequence[Asset]) -> None:
    """Make `assets` findable by their names and aliases, or refuse one that two would share."""
    for at in range(0, len(assets), CHUNK):
        AssetName.objects.filter(asset__in=assets[at : at + CHUNK]).delete()
    keys = [name.casefold() for asset in assets for name in (asset.name, *asset.aliases)]
    holders: dict[str, str] = {}
    for at in range(0, len(keys), CHUNK):
        taken = AssetName.objects.filter(key__in=keys[at : at + CHUNK])
        holders.update(taken.values_list("key", "asset__name"))
    names = []
    for asset in assets:
        for key in dict.fromkeys(name.casefold() for name in (asset.name, *asset.aliases)):
            if key in holders:
                raise Invalid(f"The assets {holders[key]} and {asset.name} both go by {key!r}.")
            holders[key] = asset.name
            names.append(AssetName(key=key, asset=asset))
    AssetName.objects.bulk_create(names)


def likely_names(entity: Entity) -> list[str]:
    """db-01.example.com:5432 is probably db-01.example.com, or else db-01."""
    if entity.kind not in ("host", "ip") or entity.key.count(":") > 1:
        return []
    host = entity.key.partition(":")[0]
    short = host.partition(".")[0]
    return [host] if short.isdigit() else [host, short]

"""Which cases look like parts of one story, and which entities a real one has touched."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from common.prepared import prepared, replanned
from triage import lifecycle, sightings
from triage.assets import likely_names
from triage.models import IN_A_LINE, AssetName, Case
from triage.placing import hour_of
from triage.sightings import Slot
from triage.vocabulary import Entity, Verdict

# An intruder's steps follow each other within a shift.
WITHIN_HOURS = 6
OFFERED = 50
ENTITIES_FOLLOWED = 20
# An entity is common if it had alerts in most hours before: a proxy, or root. Every third hour of
# three days is looked at, ending where the story could begin.
SAMPLED = range(1, 72, 3)
COMMON_IN = 2 / 3


@dataclass(frozen=True)
class Group:
    cases: list[Case]
    # The entities that they share with the case in hand.
    shared: list[str]

    @property
    def has_real(self) -> bool:
        return any(case.verdict == Verdict.REAL for case in self.cases)


def _unmerged() -> QuerySet[Case]:
    return lifecycle.waiting().filter(lead=None)


def members_of(lead: Case) -> list[Case]:
    """Enough of each to name it, the earliest first."""
    return _members(lead.pk) if lead.member_count else []


@prepared
def _members(lead_id: int) -> QuerySet[Case]:
    return Case.objects.filter(lead=lead_id).only(*IN_A_LINE).order_by("first_seen", "pk")


def offered(
    case: Case, members: Sequence[Case], among: Callable[[], QuerySet[Case]] = _unmerged
) -> Group | None:
    """Those of `among` that share an uncommon entity with `case` or its members, within hours."""
    story = [case, *members]
    first = hour_of(min(each.first_seen for each in story)) - WITHIN_HOURS
    last = hour_of(max(each.last_seen for each in story)) + WITHIN_HOURS
    entities = list(dict.fromkeys(e for each in story for e in each.entity_list))
    keys = _with_aliases(spellings(entities[:ENTITIES_FOLLOWED]))

    def on(wanted: set[str]) -> list[Case]:
        slots = (Slot(key, case.queue_id, first, last) for key in wanted)
        ids = sightings.cases_in(slots, 4 * OFFERED) - {each.pk for each in story}
        return _earliest(ids, case.queue_id, among=among) if ids else []

    if not (keys and (found := on(keys))):
        return None
    pairs = _same_machine([*story, *found])
    wanted = keys | {pairs[key] for key in keys if key in pairs}
    wanted -= _common(wanted, case.queue_id, first)
    if wanted != keys:
        found = on(wanted)
    names = {e.key: e.value for each in found for e in each.entity_list if e.key in wanted}
    return Group(found, list(names.values())) if found else None


@prepared
def _earliest(
    ids: Collection[int], queue_id: int, *, among: Callable[[], QuerySet[Case]]
) -> QuerySet[Case]:
    cases = among().filter(pk__among=ids, queue=queue_id).only(*IN_A_LINE)
    return cases.order_by("first_seen", "pk")[:OFFERED]


def entities_under_attack(queue_ids: Collection[int]) -> dict[int, set[str]]:
    """By queue, all the names of what its real, merged and unresolved cases are about."""
    if not (ids := _real_leads(queue_ids)):
        return {}
    entities: dict[int, list[Entity]] = defaultdict(list)
    for queue_id, pairs in Case.objects.filter(Q(pk__in=ids) | Q(lead__in=ids)).values_list(
        "queue", "entities"
    ):
        entities[queue_id] += [Entity(*pair) for pair in pairs]
    return {queue_id: _with_aliases(spellings(each)) for queue_id, each in entities.items()}


@replanned
def _real_leads(queue_ids: Collection[int]) -> QuerySet[Case, int]:
    leads = Case.objects.filter(queue__among=queue_ids, member_count__gt=0, closed_at=None)
    return leads.filter(verdict=Verdict.REAL.value).values_list("pk", flat=True)


def spellings(entities: Iterable[Entity]) -> set[str]:
    return {key for entity in entities for key in (entity.key, *likely_names(entity))}


def names_of(name: str) -> set[str]:
    """All that one host, address or account goes by."""
    return _with_aliases({name.casefold()})


def _with_aliases(keys: set[str]) -> set[str]:
    return keys.union(_aliases(keys))


@prepared
def _aliases(keys: Collection[str]) -> QuerySet[AssetName, str]:
    assets = AssetName.objects.filter(key__among=keys).values("asset")
    return AssetName.objects.filter(asset__in=assets).values_list("key", flat=True)


def _same_machine(cases: Sequence[Case]) -> dict[str, str]:
    """Each way, the names and addresses that come only with each other."""
    together = set()
    for case in cases:
        hosts, ips = ([e.key for e in case.entity_list if e.kind == k] for k in ("host", "ip"))
        together |= {(host, ip) for host in hosts for ip in ips}
    partners = Counter(key for pair in together for key in pair)
    pairs = [(host, ip) for host, ip in together if partners[host] == partners[ip] == 1]
    return dict(pairs) | {ip: host for host, ip in pairs}


def _common(keys: set[str], queue_id: int, before: int) -> set[str]:
    slots = (Slot(key, queue_id, before - ago, before - ago) for key in keys for ago in SAMPLED)
    hours_seen = Counter(slot.entity for slot in sightings.newest(slots, 1))
    return {key for key, hours in hours_seen.items() if hours >= COMMON_IN * len(SAMPLED)}

"""Tools that answer for one entity with no model: during enrichment, or from a button."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Q, QuerySet

from accounts.models import User
from agents.models import ToolState
from agents.tools import calling, registry
from agents.tools.base import Scope, groups_of
from agents.tools.specs import ToolSpec
from common import bulk, clock
from common.errors import NotFound
from common.prepared import prepared, replanned
from common.wake import wake
from triage import lifecycle, rights, rules
from triage.models import Case, Lookup, Queue, Sighting
from triage.placing import hour_of
from triage.vocabulary import Entity

ENTITIES_A_CASE = 5
RESULT_LIMIT = 50_000
# A failure is kept too, so that a storm does not hammer a system that is down.
FAILURE_KEPT = timedelta(minutes=1)
WHILE_BUSY = timedelta(seconds=1)
LEASE = timedelta(seconds=90)
KEPT_AFTER_EXPIRY = timedelta(days=30)


@dataclass(frozen=True)
class Offer:
    """A lookup that a case's page shows, with its answer if there is one."""

    spec: ToolSpec
    entity: Entity
    owner: str = ""
    known: Lookup | None = None

    @property
    def identity(self) -> tuple[str, str, str]:
        return self.entity.key, self.spec.name, self.owner


def want_for(cases: Sequence[Case]) -> None:
    _ask(missing(cases), "")


def missing(cases: Sequence[Case]) -> list[tuple[Offer, Case]]:
    """The automatic lookups of `cases` that are not fresh, each with one case that wants it."""
    specs = _specs() if cases else []
    specs = [s for s in specs if s.lookup and s.lookup.automatic and s.groups is None]
    if not specs:
        return []
    queues = Queue.objects.in_bulk({case.queue_id for case in cases})
    wanted = {
        offer.identity: (offer, case)
        for case in cases
        for offer in _offers(specs, case, queues[case.queue_id], "")
    }
    good = Q(expires_at__gt=clock.now()) | Q(due_at__isnull=False)
    known = Lookup.objects.filter(good, key__in={key for key, _, _ in wanted})
    for identity in known.values_list("key", "tool", "owner"):
        wanted.pop(identity, None)
    return list(wanted.values())


def offered(case: Case, viewer: User) -> list[Offer]:
    specs = _specs()
    if any(spec.groups is not None for spec in specs):
        groups = groups_of(viewer)
        specs = [spec for spec in specs if spec.admits(groups)]
    if not (offers := _offers(specs, case, case.queue, viewer.username)):
        return []
    rows = _about({offer.entity.key for offer in offers})
    known = {(row.key, row.tool, row.owner): row for row in rows}
    return [Offer(o.spec, o.entity, o.owner, known.get(o.identity)) for o in offers]


def refresh(case: Case, *, actor: User, tool: str, entity: str) -> None:
    rights.require_worker(actor, case.queue_id)
    wanted = (entity.casefold(), tool)
    offers = [offer for offer in offered(case, actor) if offer.identity[:2] == wanted]
    if not offers:
        raise NotFound("This case has no such lookup, or it is switched off.")
    _ask([(offers[0], case)], actor.username)


@replanned
def _next_due(now: datetime, busy: Collection[str]) -> QuerySet[Lookup]:
    due = Lookup.objects.filter(due_at__lte=now).exclude(tool__among=busy)
    # Someone is waiting for those that have an asker.
    return due.order_by("-asker", "due_at")[:1]


def fetch_next() -> bool:
    """Make one lookup that is due, and say whether there was any."""
    now = clock.now()
    if not _next_due(now, ()):
        return False
    specs, calls = ToolSpec.all(), calling.under_way()
    busy = [name for name, spec in specs.items() if calls[name] >= spec.concurrency]
    if (lookup := next(iter(_next_due(now, busy)), None)) is None:
        return False
    if not Lookup.objects.filter(pk=lookup.pk, due_at=lookup.due_at).update(due_at=now + LEASE):
        return True
    wake("agents.look_up")
    mine, spec = Lookup.objects.filter(pk=lookup.pk), specs.get(lookup.tool)
    if spec is None or spec.lookup is None:
        mine.delete()
    elif (outcome := _call(spec, lookup)) is None:
        mine.update(due_at=now + WHILE_BUSY)
    else:
        text, error = json.dumps(outcome.data, cls=DjangoJSONEncoder), outcome.error
        if len(text) > RESULT_LIMIT:
            error = f"its answer is over {RESULT_LIMIT:,} characters."
        mine.update(
            due_at=None,
            queues=spec.queues and [q.pk for q in Queue.objects.filter(name__in=spec.queues)],
            fetched_at=clock.now(),
            expires_at=clock.now() + (FAILURE_KEPT if error else spec.lookup.cache),
            result_json="null" if error or outcome.is_empty else text,
            error=error,
        )
        _tell_rules(lookup)
    return True


def forget_old() -> None:
    Lookup.objects.filter(expires_at__lt=clock.now() - KEPT_AFTER_EXPIRY, due_at=None).delete()


def _specs() -> list[ToolSpec]:
    specs = [spec for spec in ToolSpec.all().values() if spec.lookup]
    off = _switched_off() if specs else []
    return [spec for spec in specs if spec.name not in off]


@prepared
def _switched_off() -> QuerySet[ToolState, str]:
    return ToolState.objects.filter(is_off=True).values_list("name", flat=True)


@prepared
def _about(keys: Collection[str]) -> QuerySet[Lookup]:
    return Lookup.objects.filter(key__among=keys)


def _offers(specs: list[ToolSpec], case: Case, queue: Queue, viewer: str) -> list[Offer]:
    return [
        Offer(spec, entity, "" if spec.groups is None else viewer)
        for spec in specs
        if spec.lookup and spec.serves(queue.name)
        for entity in [e for e in case.entity_list if e.kind == spec.lookup.entity][
            :ENTITIES_A_CASE
        ]
    ]


def _ask(wanted: list[tuple[Offer, Case]], asker: str) -> None:
    fields = "key tool owner kind value asker case_id due_at result_json error".split()
    rows = [
        (*offer.identity, *offer.entity, asker, case.pk, clock.now(), "null", "")
        for offer, case in wanted
    ]
    again = ", ".join(f"{name} = excluded.{name}" for name in ("asker", "case_id", "due_at"))
    if bulk.insert(Lookup, fields, rows, on_conflict=f"(key, tool, owner) DO UPDATE SET {again}"):
        wake("agents.look_up")


def _call(spec: ToolSpec, lookup: Lookup) -> calling.Outcome | None:
    name = registry.name_of(spec, spec.lookup.tool) if spec.lookup and spec.lookup.tool else None
    tools = registry.tools_of(spec, ToolState.objects.filter(name=spec.name).first())
    tool = next((each for each in tools if name in (None, each.name) or not spec.mcp), None)
    if tool is None or len(required := tool.input.get("required", [])) != 1:
        return calling.Outcome(error="its MCP server lists no such tool with one required input.")
    case = Case.objects.select_related("queue").get(pk=lookup.case_id)
    scope = Scope(case.queue, case, frozenset(), (), lookup.asker, case.trace_id)
    return dict(calling.call_all([(tool, {required[0]: lookup.value})], scope)).get(0)


def _tell_rules(lookup: Lookup) -> None:
    in_force = rules.in_force(list(Queue.objects.values_list("pk", flat=True)))
    if queues := {rule.queue_id for rule in in_force if rules.reads_lookups([rule.condition])}:
        lately = Sighting.objects.filter(
            entity=lookup.key, queue__in=queues, hour__gte=hour_of(clock.now()) - 24
        )
        on_it = Q(pk__in=lately.values("case")) | Q(pk=lookup.case_id)
        lifecycle.judge_again(lifecycle.waiting().filter(on_it, queue__in=queues))

"""For each section of the config: what the desk has now, and how to write or remove an item."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from django.contrib.auth.models import Group
from django.db.models import Q

from accounts.models import User
from approvals import proposals
from approvals.definitions import Definition
from approvals.models import Action
from common import clock
from common.errors import Invalid
from common.specs import Item
from console.models import Channel, Delivery, Way
from triage import assets, rights, rules, sources
from triage.formats import language
from triage.models import Asset, AssetName, Queue, Rule, Source
from triage.vocabulary import Criticality, Severity
from watchdesk.config import schema

S = TypeVar("S", bound=Item)


class Section(ABC, Generic[S]):
    kind: str

    @abstractmethod
    def current(self) -> list[S]: ...

    @abstractmethod
    def write(self, specs: Sequence[S]) -> None: ...

    @abstractmethod
    def remove(self, names: Sequence[str]) -> None: ...

    def spared(self) -> set[str]:
        """What `--prune` leaves, although the file does not list it."""
        return set()

    def named(self, name: str) -> S | None:
        return next((spec for spec in self.current() if spec.name == name), None)

    def listed(self, search: str, after: str, limit: int) -> list[S]:
        """By name, those after `after` that have `search` in a name or a value."""
        found = [
            spec
            for spec in self.current()
            if spec.name > after and search.casefold() in str([*given(spec).values()]).casefold()
        ]
        return sorted(found, key=lambda spec: spec.name)[:limit]

    def require_free(self, name: str) -> None:
        """Refuse a new item's name if something outside the config has it."""
        return

    def require_removable(self, name: str) -> None:
        return


class Queues(Section[schema.QueueSpec]):
    kind = "queue"

    def current(self) -> list[schema.QueueSpec]:
        held = rights.all_groups()
        return [
            schema.QueueSpec(
                name=queue.name,
                analysts=held[queue.pk, rights.Role.ANALYST],
                supervisors=held[queue.pk, rights.Role.SUPERVISOR],
                auditors=held[queue.pk, rights.Role.AUDITOR],
                window=queue.window,
                audit_rate=queue.audit_rate,
                takes_requests=queue.takes_requests,
                front_desk=queue.is_front_desk,
                respond_within={k: f"{n}s" for k, n in queue.response_seconds.items()},
                claim_lasts=queue.claim_lasts,
                model=queue.uses_model,
                investigate_when=queue.investigate_when or None,
            )
            for queue in Queue.objects.filter(is_active=True)
        ]

    def write(self, specs: Sequence[schema.QueueSpec]) -> None:
        for spec in specs:
            values = spec.model_dump(include={"audit_rate", "takes_requests"})
            values |= {"window": spec.window, "is_front_desk": spec.front_desk, "is_active": True}
            values |= {"uses_model": spec.model, "investigate_when": spec.investigate_when or ""}
            seconds = {k: int(span.total_seconds()) for k, span in spec.respond_within.items()}
            values |= {"response_seconds": seconds, "claim_lasts": spec.claim_lasts}
            queue, _ = Queue.objects.update_or_create(values, name=spec.name)
            rights.set_groups(queue, rights.Role.ANALYST, groups(spec.analysts))
            rights.set_groups(queue, rights.Role.SUPERVISOR, groups(spec.supervisors))
            rights.set_groups(queue, rights.Role.AUDITOR, groups(spec.auditors))

    def remove(self, names: Sequence[str]) -> None:
        for queue in Queue.objects.filter(name__in=names):
            if queue.cases.filter(closed_at=None).exists():
                raise Invalid(f"The queue {queue} cannot be removed while cases wait in it.")
            for role in rights.Role:
                rights.set_groups(queue, role, [])
        Queue.objects.filter(name__in=names).update(is_active=False)


class Sources(Section[schema.SourceSpec]):
    kind = "source"

    def current(self) -> list[schema.SourceSpec]:
        return [
            schema.SourceSpec.model_construct(
                name=s.name,
                format=s.format,
                queue=s.queue.name,
                senders=s.senders,
                mapping=language.parse(s.mapping) if s.mapping_from_config else None,
                secret_env=s.secret_env or None,
                silent_after=s.silent_after,
            )
            for s in Source.objects.filter(is_active=True).select_related("queue")
        ]

    def write(self, specs: Sequence[schema.SourceSpec]) -> None:
        for spec in specs:
            queue = queue_named(spec.queue, f"sources.{spec.name}")
            values = {
                "format": spec.format,
                "queue": queue,
                "senders": spec.senders,
                "secret_env": spec.secret_env or "",
                "silent_after": spec.silent_after,
                "is_active": True,
            }
            old = Source.objects.filter(name=spec.name).first() or Source()
            if not (old.silent_after and old.is_active):
                values["watched_since"] = clock.now()
            source, _ = Source.objects.update_or_create(values, name=spec.name)
            text = spec.mapping.text() if spec.mapping else ""
            # One that was approved in the browser stays, until the file says how else to read.
            stays = not (text or old.mapping_from_config) and old.format == spec.format
            if not stays and (text, bool(text)) != (old.mapping, old.mapping_from_config):
                sources.store_mapping(source, text, actor=None, version=source.mapping_version)

    def remove(self, names: Sequence[str]) -> None:
        for source in Source.objects.filter(name__in=names):
            source.tokens.all().delete()
            sources.replace_secret(source)
        Source.objects.filter(name__in=names).update(is_active=False)


class Assets(Section[schema.AssetSpec]):
    kind = "asset"

    def __init__(self, *, from_table: bool) -> None:
        self.from_table = from_table

    def current(self) -> list[schema.AssetSpec]:
        return self._specs(Asset.objects.filter(from_table=self.from_table))

    # These two include what came from a table, and read no more rows than they return.
    def named(self, name: str) -> schema.AssetSpec | None:
        return next(iter(self._specs(Asset.objects.filter(name=name))), None)

    def listed(self, search: str, after: str, limit: int) -> list[schema.AssetSpec]:
        found = Asset.objects.filter(name__gt=after)
        if search:
            known_as = AssetName.objects.filter(key__contains=search.casefold()).values("asset")
            found = found.filter(Q(pk__in=known_as) | Q(owner__icontains=search))
        return self._specs(found.order_by("name")[:limit])

    def _specs(self, rows: Iterable[Asset]) -> list[schema.AssetSpec]:
        return [
            schema.AssetSpec(
                name=asset.name,
                criticality=asset.get_criticality_display(),
                owner=asset.owner,
                aliases=asset.aliases,
            )
            for asset in rows
        ]

    def write(self, specs: Sequence[schema.AssetSpec]) -> None:
        rows = [
            Asset(
                name=spec.name,
                criticality=Criticality[spec.criticality.upper()],
                owner=spec.owner,
                aliases=spec.aliases,
                from_table=self.from_table,
            )
            for spec in specs
        ]
        changing = ["criticality", "owner", "aliases", "from_table"]
        Asset.objects.bulk_create(
            rows, 1_000, update_conflicts=True, update_fields=changing, unique_fields=["name"]
        )
        assets.index_names(rows)

    def remove(self, names: Sequence[str]) -> None:
        for at in range(0, len(names), assets.CHUNK):
            Asset.objects.filter(name__in=names[at : at + assets.CHUNK]).delete()


class Rules(Section[schema.RuleSpec]):
    kind = "rule"

    def current(self) -> list[schema.RuleSpec]:
        return [
            schema.RuleSpec.model_construct(
                name=rule.name,
                queue=rule.queue.name,
                when=rule.condition,
                owner=rule.owner.username,
                rationale=rule.rationale,
                review_by=rule.review_by,
                starts_at=rule.starts_at,
                ends_at=rule.ends_at,
                critical_assets=rule.critical_assets,
            )
            for rule in Rule.objects.filter(is_active=True, from_config=True).select_related(
                "queue", "owner"
            )
        ]

    def write(self, specs: Sequence[schema.RuleSpec]) -> None:
        for spec in specs:
            owner = User.objects.filter(username=spec.owner, is_active=True).first()
            if owner is None:
                raise Invalid(f"rules.{spec.name}.owner: there is no user {spec.owner!r}.")
            rule = Rule.objects.filter(name=spec.name).first() or Rule(name=spec.name)
            rule.queue, rule.owner = queue_named(spec.queue, f"rules.{spec.name}"), owner
            rule.condition, rule.rationale = spec.when, spec.rationale
            rule.review_by, rule.critical_assets = spec.review_by, spec.critical_assets
            rule.starts_at, rule.ends_at, rule.from_config = spec.starts_at, spec.ends_at, True
            rules.store(rule, actor=None)

    def remove(self, names: Sequence[str]) -> None:
        Rule.objects.filter(name__in=names).update(is_active=False)

    def require_free(self, name: str) -> None:
        if Rule.objects.filter(name=name, is_active=True).exists():
            raise Invalid(f"rules.{name}.name: a supervisor has made a rule of this name.")


class Actions(Section[schema.ActionSpec]):
    kind = "action"

    def current(self) -> list[schema.ActionSpec]:
        return [
            schema.ActionSpec(name=a.name, queue=a.queue.name, **json.loads(a.definition_json))
            for a in Action.objects.filter(is_active=True, server="").select_related("queue")
        ]

    def write(self, specs: Sequence[schema.ActionSpec]) -> None:
        for spec in specs:
            groups([group for policy in spec.all_policies for group in policy.groups()])
            for executor in filter(None, [spec, spec.undo]):
                if executor.python and not executor.python.is_installed():
                    name = executor.python.entry_point
                    raise Invalid(
                        f"actions.{spec.name}.python: no entry point {name!r} is installed."
                    )
            values = {
                "queue": queue_named(spec.queue, f"actions.{spec.name}"),
                "definition_json": spec.model_dump_json(include=set(Definition.model_fields)),
                "server": "",
                "is_active": True,
            }
            action, _ = Action.objects.update_or_create(values, name=spec.name)
            proposals.void_all(action, "The action's definition changed. Propose it again.")

    def remove(self, names: Sequence[str]) -> None:
        for action in Action.objects.filter(name__in=names):
            proposals.void_all(action, "The action was removed.")
        Action.objects.filter(name__in=names).update(is_active=False)


class Channels(Section[schema.ChannelSpec]):
    kind = "channel"
    VARIABLES = {
        Way.APPRISE: "apprise_env",
        Way.PAGERDUTY: "pagerduty_env",
        Way.WEBHOOK: "secret_env",
    }

    def current(self) -> list[schema.ChannelSpec]:
        return [
            schema.ChannelSpec.model_validate(
                {
                    "name": channel.name,
                    "queue": channel.queue.name,
                    "url": channel.url or None,
                    self.VARIABLES[Way(channel.way)]: channel.variable or None,
                    "page_from": channel.get_page_from_display(),
                    "repeat": channel.repeat,
                }
            )
            for channel in Channel.objects.filter(is_active=True).select_related("queue")
        ]

    def write(self, specs: Sequence[schema.ChannelSpec]) -> None:
        for spec in specs:
            way = next((w for w, key in self.VARIABLES.items() if getattr(spec, key)), Way.WEBHOOK)
            values = {
                "queue": queue_named(spec.queue, f"channels.{spec.name}"),
                "way": way,
                "url": spec.url or "",
                "variable": getattr(spec, self.VARIABLES[way]) or "",
                "page_from": Severity[spec.page_from.upper()] if spec.page_from else None,
                "repeat": spec.repeat,
                "is_active": True,
            }
            channel, _ = Channel.objects.update_or_create(values, name=spec.name)
            # What waits was worded for another kind of receiver.
            Delivery.objects.filter(channel=channel).exclude(way=way).delete()

    def remove(self, names: Sequence[str]) -> None:
        Delivery.objects.filter(channel__name__in=names).delete()
        Channel.objects.filter(name__in=names).update(is_active=False)


def given(spec: Item) -> dict[str, Any]:
    """The item as a file would have it: its name first, and no key that has its default."""
    return {"name": spec.name} | spec.model_dump(mode="json", exclude_defaults=True)


def groups(names: Sequence[str]) -> list[Group]:
    """Groups exist by being named."""
    return [Group.objects.get_or_create(name=name)[0] for name in names]


def queue_named(name: str, where: str) -> Queue:
    queue = Queue.objects.filter(name=name, is_active=True).first()
    if queue is None:
        raise Invalid(f"{where}.queue: there is no queue {name!r}.")
    return queue

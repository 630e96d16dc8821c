"""The sections that say what comes in and where it goes: queues, sources, assets and rules."""

from collections.abc import Iterable, Sequence

from django.db.models import Q

from accounts.models import User
from common import clock
from common.errors import Invalid
from triage import assets, reviews, rights, rules, sources
from triage.formats import language
from triage.models import Asset, AssetName, Queue, Rule, Source
from triage.vocabulary import Criticality
from watchdesk.config import schema
from watchdesk.config.sections import Section, groups, queue_named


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
            reviews.catch_up_on_closed()
            if queue.cases.filter(Q(closed_at=None) | Q(due_at__isnull=False)).exists():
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

"""Saving rules, and what they are tried on."""

import json
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any, Literal

import orjson
from django.db.models import F, Q, QuerySet, TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_person
from common import clock
from common.errors import Conflict, Forbidden
from common.prepared import prepared, replanned
from trail import services as trail
from trail.events import Event
from triage import conditions, lifecycle, reviews, rights
from triage.assets import AssetFact, Inventory
from triage.lookups import Lookups
from triage.models import Alert, Case, Rule, RuleVersion, Standing
from triage.vocabulary import Entity

TERMS = "condition owner rationale review_by starts_at ends_at critical_assets version".split()
# The columns that are read only where a rule names their variable.
COSTLY = {
    "description": "description",
    "time": "occurred_at",
    "fields": "original",
    "source": "source__name",
}
# An ended window still covers alerts from within it that arrive late.
WINDOWS_LINGER = timedelta(days=1)
# What some ids stand for: those alerts, those cases' alerts, or what joined since their judgement.
type Which = Literal["alerts", "cases", "news"]


def in_force(queue_ids: Collection[int]) -> list[Rule]:
    return _active(queue_ids, clock.now() - WINDOWS_LINGER)


@prepared
def _active(queue_ids: Collection[int], ending_after: datetime) -> QuerySet[Rule]:
    lasting = Q(ends_at=None) | Q(ends_at__gt=ending_after)
    rules = Rule.objects.filter(lasting, queue__among=queue_ids, is_active=True)
    return rules.select_related("owner").order_by("pk")


def spans(rule: Rule, case: Case) -> bool:
    """Whether the case's alerts all lie within the rule's time, if it has one."""
    last_firing = case.first_seen if case.resolved_at == case.last_seen else case.last_seen
    return (rule.starts_at is None or rule.starts_at <= case.first_seen) and (
        rule.ends_at is None or last_firing <= rule.ends_at
    )


def written_for(rule: Rule) -> frozenset[str]:
    return frozenset(name.casefold() for name in rule.critical_assets)


def reads_lookups(texts: Iterable[str]) -> bool:
    return any(conditions.compiled(text).reads("lookups") for text in texts)


def alerts_as_variables(
    which: Which,
    ids: Collection[int],
    texts: Collection[str],
    inventory: Inventory,
    lookups: Lookups,
) -> Iterator[tuple[int, dict[str, Any]]]:
    """Firing alerts with their cases' ids, less those that look alike to the conditions."""
    extra = tuple(
        column
        for name, column in COSTLY.items()
        if any(conditions.compiled(text).reads(name) for text in texts)
    )
    looks_up = reads_lookups(texts)
    reads_asset = any(conditions.compiled(text).reads("asset") for text in texts)
    unread = AssetFact("")
    for row in _firing(ids, which=which, extra=extra) if ids else ():
        entities = [Entity(*pair) for pair in orjson.loads(row["named"])]
        yield (
            row["case"],
            conditions.variables(
                title=row["title"],
                severity=row["severity"],
                source=row.get("source__name", ""),
                entities=entities,
                asset=inventory.of(entities)[0] if reads_asset else unread,
                description=row.get("description", ""),
                time=row.get("occurred_at"),
                fields=json.loads(row["original"]) if "original" in row else None,
                lookups=lookups.of(entities, row["case"]) if looks_up else None,
            ),
        )


@replanned
def _firing(ids: Collection[int], *, which: Which, extra: tuple[str, ...]) -> QuerySet[Alert, Any]:
    given = Q(pk__among=ids) if which == "alerts" else Q(case__among=ids)
    alerts = Alert.objects.filter(given, is_resolved=False)
    if which == "news":
        alerts = alerts.filter(joined__gt=F("case__judged_version"))
    columns = ("case", "title", "severity", *extra)
    rows: QuerySet[Alert, Any] = alerts.values(*columns, named=Cast("entities", TextField()))
    return rows.distinct()


def store(rule: Rule, *, actor: User | None) -> None:
    """Save the rule as its next version. Call it inside `changing_cases()`."""
    before = Rule.objects.filter(pk=rule.pk).first()
    if before and before.version != rule.version:
        raise Conflict(
            gettext("Someone has changed the rule {rule} since you opened it.").format(rule=rule)
        )
    if before and before.condition != rule.condition:
        # Its record was earned, or lost, by another condition.
        Standing.objects.filter(queue=rule.queue, closer=rule.closer).delete()
    rule.version, rule.is_active = rule.version + 1, True
    rule.save()
    terms = {name: getattr(rule, name) for name in TERMS}
    RuleVersion.objects.create(rule=rule, saved_by=actor, saved_at=clock.now(), **terms)
    if rule.ends_at:
        lifecycle.judge_again(Case.objects.filter(rejudge_at__isnull=False, closer=rule.closer))


def save(rule: Rule, *, actor: User) -> None:
    """A supervisor makes or changes a rule, and is its owner from then on."""
    require_editor(rule, actor)
    conditions.check(rule.condition)
    with lifecycle.changing_cases():
        if Rule.objects.filter(name=rule.name).exclude(pk=rule.pk).exists():
            raise Conflict(gettext("The name {rule} is taken.").format(rule=rule))
        rule.owner = actor
        store(rule, actor=actor)
        _record(Event.RULE_SAVED, rule, actor, f"{rule.condition}\n{rule.rationale}")
        reviews.ask(reviews.Of.QUEUE, rule.queue_id)


def retire(rule: Rule, *, actor: User) -> None:
    require_editor(rule, actor)
    with lifecycle.changing_cases():
        if Rule.objects.filter(pk=rule.pk, is_active=True).update(is_active=False):
            _record(Event.RULE_RETIRED, rule, actor)
            lifecycle.judge_again(Case.objects.filter(rejudge_at__isnull=False, closer=rule.closer))


def require_editor(rule: Rule, actor: User) -> None:
    require_person(actor)
    rights.require_supervisor(actor, rule.queue)
    if rule.from_config:
        raise Forbidden(
            gettext("The rule {rule} is declared in the config file. Change it there.").format(
                rule=rule
            )
        )


def _record(event: Event, rule: Rule, actor: User, why: str = "") -> None:
    trail.record(
        trail.draft(
            event,
            actor=actor,
            queue_id=rule.queue_id,
            why=why,
            name=rule.name,
            version=rule.version,
        )
    )

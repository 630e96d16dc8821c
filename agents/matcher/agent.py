"""Answers "has a person written a rule for this?".

A rule matches a case only if it holds for every firing alert in it: alerts that share a case can
differ in just the address or user that the rule is about. A condition that errors does not hold.
It may not decide whether a matching rule is allowed to close; that is for the gate.
"""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import F, Q

from agents.contracts import Agent
from agents.matcher.contract import Matches
from agents.models import Status
from common.text import key_of, storable
from triage import conditions
from triage.assets import Inventory
from triage.gate import Closer
from triage.models import Alert, Case, Rule
from triage.vocabulary import Entity, ReasonCode

NAME = "matcher"
# The columns that differ from alert to alert, read only where a rule names their variable.
COSTLY = {"description": "description", "time": "occurred_at", "fields": "original"}


@dataclass
class Trial:
    # Identifies the rules and assets. While it stays the same, earlier alerts need no second look.
    stamp: str
    rules: list[Rule]
    has_fired: bool = False
    alerts: list[dict[str, Any]] = field(default_factory=list)


def gather(cases: Sequence[Case]) -> dict[int, Trial]:
    by_queue = defaultdict(list)
    for rule in (
        Rule.objects.filter(queue__in={case.queue_id for case in cases}, is_active=True)
        .select_related("owner")
        .order_by("pk")
    ):
        by_queue[rule.queue_id].append(rule)
    cases = [case for case in cases if case.queue_id in by_queue]
    if not cases:
        return {}
    inventory = Inventory(entity for case in cases for entity in case.entity_list)
    editions = {queue: [(r.pk, r.version) for r in rules] for queue, rules in by_queue.items()}
    trials, whole, rest = {}, [], []
    for case in cases:
        stamp = key_of(editions[case.queue_id], inventory.of(case.entity_list))
        trial = trials[case.pk] = Trial(stamp, by_queue[case.queue_id])
        memo = case.memo.get(NAME, {})
        if memo.get("stamp") != stamp:
            whole.append(case.pk)
            continue
        trial.rules = [rule for rule in trial.rules if rule.pk in memo["matching"]]
        trial.has_fired = memo["has_fired"]
        if trial.rules:
            rest.append(case.pk)
    _read_alerts(trials, Q(case__in=whole), inventory)
    _read_alerts(trials, Q(case__in=rest, joined__gt=F("case__judged_version")), inventory)
    return trials


def _read_alerts(trials: dict[int, Trial], which: Q, inventory: Inventory) -> None:
    texts = {rule.condition for trial in trials.values() for rule in trial.rules}
    extra = [
        column
        for name, column in COSTLY.items()
        if any(conditions.compiled(text).reads(name) for text in texts)
    ]
    rows = Alert.objects.filter(which, is_resolved=False).values(
        "case", "title", "severity", "entities", "source__name", *extra
    )
    for row in rows.distinct():
        entities = [Entity(*pair) for pair in row["entities"]]
        trials[row["case"]].alerts.append(
            conditions.variables(
                title=row["title"],
                severity=row["severity"],
                source=row["source__name"],
                entities=entities,
                asset=inventory.of(entities)[0],
                description=row.get("description", ""),
                time=row.get("occurred_at"),
                fields=json.loads(row["original"]) if "original" in row else None,
            )
        )


def answer(trial: Trial) -> Matches:
    matching, errors = [], {}
    for rule in trial.rules:
        try:
            if all(map(conditions.compiled(rule.condition).holds, trial.alerts)):
                matching.append(rule)
        except conditions.ConditionError as error:
            errors[rule.name] = storable(str(error))
    has_fired = trial.has_fired or bool(trial.alerts)
    memo = {"stamp": trial.stamp, "matching": [r.pk for r in matching], "has_fired": has_fired}
    if matching and has_fired:
        closers = tuple(map(_closer, matching))
        return Matches(
            status=Status.ANSWERED,
            reason="rule_matched",
            summary=closers[0].reason,
            rules={rule.name: rule.version for rule in matching},
            errors=errors,
            closers=closers,
            memo=memo,
        )
    failures = (f"Rule {name} could not be evaluated: {cause}." for name, cause in errors.items())
    return Matches(
        status=Status.ABSTAINED,
        reason="rule_error" if errors else "no_rule",
        summary=" ".join(["No rule covers every alert of this case.", *failures]),
        errors=errors,
        memo=memo,
    )


def _closer(rule: Rule) -> Closer:
    return Closer(
        code=ReasonCode.RULE,
        name=f"rule:{rule.name}",
        reason=f"Rule {rule.name} (version {rule.version}, {rule.owner}): {rule.rationale}",
        review_by=rule.review_by,
        written_for=frozenset(name.casefold() for name in rule.critical_assets),
    )


MATCHER = Agent(NAME, "Has a person written a rule for this?", Matches, gather, answer)

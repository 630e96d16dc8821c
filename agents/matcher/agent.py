"""Answers "has a person written a rule for this?".

A rule matches a case only if it holds for every firing alert in it: alerts that share a case can
differ in just the address or user that the rule is about. A condition that errors does not hold.
It may not decide whether a matching rule is allowed to close; that is for the gate.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import chain
from typing import Any

from agents.contracts import Agent
from agents.matcher.contract import Matches
from agents.models import Status
from common.text import key_of, storable
from triage import conditions, rules
from triage.assets import Inventory
from triage.gate import Closer
from triage.lookups import Lookups
from triage.models import Case, Rule
from triage.vocabulary import ReasonCode

NAME = "matcher"
# A source that never says "resolved" still fires if it spoke this shortly before a window's end.
STILL_FIRING = timedelta(minutes=15)


@dataclass
class Trial:
    # Identifies the rules, assets and lookups. While it stands, earlier alerts need no second look.
    stamp: str
    case: Case
    rules: list[Rule]
    has_fired: bool = False
    alerts: list[dict[str, Any]] = field(default_factory=list)


def gather(cases: Sequence[Case]) -> dict[int, Trial]:
    by_queue = defaultdict(list)
    for rule in rules.in_force({case.queue_id for case in cases}):
        by_queue[rule.queue_id].append(rule)
    cases = [case for case in cases if case.queue_id in by_queue]
    if not cases:
        return {}
    named = [case.entity_list for case in cases]
    inventory, lookups = Inventory(chain(*named)), Lookups(cases)
    looks_up = rules.reads_lookups(rule.condition for each in by_queue.values() for rule in each)
    editions = {queue: str([(r.pk, r.version) for r in each]) for queue, each in by_queue.items()}
    trials: dict[int, Trial] = {}
    unread: dict[rules.Which, list[int]] = {"cases": [], "news": []}
    for case, entities in zip(cases, named, strict=True):
        answers = looks_up and lookups.edition(entities)
        stamp = key_of(editions[case.queue_id], inventory.of(entities), answers)
        trial = trials[case.pk] = Trial(stamp, case, by_queue[case.queue_id])
        memo = case.memo.get(NAME, {})
        if memo.get("stamp") != stamp:
            unread["cases"].append(case.pk)
            continue
        trial.rules = [rule for rule in trial.rules if rule.pk in memo["matching"]]
        trial.has_fired = memo["has_fired"]
        if trial.rules:
            unread["news"].append(case.pk)
    texts = {rule.condition for trial in trials.values() for rule in trial.rules}
    for which, ids in unread.items():
        for case_id, values in rules.alerts_as_variables(which, ids, texts, inventory, lookups):
            trials[case_id].alerts.append(values)
    return trials


def answer(trial: Trial) -> Matches:
    matching, errors = [], {}
    for rule in trial.rules:
        try:
            holds = conditions.compiled(rule.condition).holds
            if rules.spans(rule, trial.case) and all(map(holds, trial.alerts)):
                matching.append(rule)
        except conditions.ConditionError as error:
            errors[rule.name] = storable(str(error))
    has_fired = trial.has_fired or bool(trial.alerts)
    memo = {"stamp": trial.stamp, "matching": [r.pk for r in matching], "has_fired": has_fired}
    if matching and has_fired:
        closers = tuple(_closer(rule, trial.case) for rule in matching)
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


def _closer(rule: Rule, case: Case) -> Closer:
    may_outlast = rule.ends_at and (case.has_state or rule.ends_at - case.last_seen <= STILL_FIRING)
    kind = "Maintenance window" if rule.ends_at else "Rule"
    return Closer(
        code=ReasonCode.RULE,
        name=rule.closer,
        reason=f"{kind} {rule.name} (version {rule.version}, {rule.owner}): {rule.rationale}",
        review_by=rule.review_by,
        written_for=rules.written_for(rule),
        until=rule.ends_at if may_outlast else None,
    )


MATCHER = Agent(NAME, "Has a person written a rule for this?", Matches, gather, answer)

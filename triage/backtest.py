"""What a rule would have closed, had it been there."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from django.db.models import OuterRef, QuerySet, Subquery

from common.prepared import prepared, replanned
from triage import conditions, gate, rules
from triage.assets import Inventory
from triage.lookups import Lookups
from triage.models import Alert, Case, Rule
from triage.vocabulary import Verdict

# Enough to show what a rule does, and few enough to try while someone types.
RECENT = 1_000
# Real cases are what matters, so they are tried from much further back.
REAL = 1_000
SHOWN = "queue title entities verdict state claimed_by last_seen severity".split()


@dataclass
class Backtest:
    tried: int = 0
    tried_real: int = 0
    closed: list[Case] = field(default_factory=list)
    on_critical_assets: int = 0
    errors: Counter[str] = field(default_factory=Counter)

    @property
    def real(self) -> list[Case]:
        return [case for case in self.closed if case.verdict == Verdict.REAL]

    @property
    def real_ids(self) -> str:
        return ",".join(str(case.pk) for case in self.real)

    @property
    def waiting(self) -> int:
        return sum(not case.is_closed and not case.claimed_by_id for case in self.closed)

    @property
    def first_error(self) -> tuple[str, int] | None:
        return next(iter(self.errors.most_common(1)), None)


def run(rule: Rule) -> Backtest:
    """A window's times are left out: the past shows what its condition takes in."""
    real = _real(rule.queue_id)
    tried = dict(real + _recent(rule.queue_id))
    condition, result = conditions.compiled(rule.condition), Backtest(len(tried), len(real))
    all_tried = _cases(tried)
    known = _inventory(all_tried if condition.reads("asset") else ()), Lookups(all_tried)

    def matches_of(which: rules.Which, ids: Collection[int]) -> dict[int, bool]:
        matches: dict[int, bool] = {}
        for case_id, values in rules.alerts_as_variables(which, ids, [rule.condition], *known):
            try:
                matches[case_id] = matches.get(case_id, True) and condition.holds(values)
            except conditions.ConditionError as error:
                matches[case_id] = False
                result.errors[str(error)] += 1
        return matches

    # One alert rules most cases out, however many they have.
    left = _not_ruled_out({pk: one for pk, one in tried.items() if one}, condition)
    by_one = matches_of("alerts", left.values())
    by_all = matches_of("cases", [pk for pk in left if by_one.get(pk, True)])
    ids = list(filter(by_all.get, tried))
    matching = {case.pk: case for case in _read(ids)}
    inventory = _inventory(matching.values())
    for case in (matching[pk] for pk in ids):
        if gate.bars(inventory.of(case.entity_list), rules.written_for(rule)):
            result.on_critical_assets += 1
        else:
            result.closed.append(case)
    return result


def _cases(ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(pk__among=ids).only(*SHOWN)


_read = replanned(_cases)


def _not_ruled_out(alert_ids: dict[int, int], condition: conditions.Condition) -> dict[int, int]:
    """Most rules name a title or a severity, which are far quicker to try than a whole alert."""
    if not (condition.reads("title") or condition.reads("severity")):
        return alert_ids
    heads = {pk: (title, severity) for pk, title, severity in _heads(alert_ids.values())}
    out = {
        (title, severity)
        for title, severity in set(heads.values())
        if condition.is_ruled_out({"title": title, "severity": conditions.SEVERITIES[severity]})
    }
    return {pk: one for pk, one in alert_ids.items() if heads.get(one) not in out}


@prepared
def _heads(alert_ids: Collection[int]) -> QuerySet[Alert, tuple[int, str, int]]:
    firing = Alert.objects.filter(pk__among=alert_ids, is_resolved=False)
    return firing.values_list("pk", "title", "severity")


def _inventory(cases: Iterable[Case]) -> Inventory:
    return Inventory(entity for case in cases for entity in case.entity_list)


def _ids(queue_id: int) -> QuerySet[Case, Any]:
    """Of each case, and of one of its alerts."""
    alerts = Alert.objects.filter(case=OuterRef("pk")).values("pk")
    cases = Case.objects.filter(queue=queue_id, source__isnull=False)
    return cases.values_list("pk", Subquery(alerts[:1]))


@prepared
def _real(queue_id: int) -> QuerySet[Case, Any]:
    return _ids(queue_id).filter(verdict=Verdict.REAL).order_by("-last_seen")[:REAL]


@prepared
def _recent(queue_id: int) -> QuerySet[Case, Any]:
    return _ids(queue_id).order_by("-started_at", "-pk")[:RECENT]

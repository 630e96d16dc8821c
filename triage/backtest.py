"""What a rule would have closed, had it been there."""

from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Q

from triage import conditions, gate, rules
from triage.assets import Inventory
from triage.lookups import Lookups
from triage.models import Case, Rule
from triage.vocabulary import Entity, Verdict

# Enough to show what a rule does, and few enough to try while someone types.
RECENT = 1_000
# Real cases are what matters, so they are tried from much further back.
REAL = 1_000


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
    mine = Case.objects.filter(queue=rule.queue, source__isnull=False)
    about = mine.values_list("pk", "entities")
    real = list(about.filter(verdict=Verdict.REAL).order_by("-last_seen")[:REAL])
    tried = dict([*real, *about.order_by("-started_at", "-pk")[:RECENT]])
    inventory = Inventory(Entity(*pair) for pairs in tried.values() for pair in pairs)
    cases = Case.objects.only(
        "queue", "title", "entities", "verdict", "state", "claimed_by", "last_seen", "severity"
    )
    holds, result = conditions.compiled(rule.condition).holds, Backtest(len(tried), len(real))
    matches: dict[int, bool] = {}
    for case_id, values in rules.alerts_as_variables(
        Q(case__among=tried), [rule.condition], inventory, Lookups(cases.filter(pk__among=tried))
    ):
        try:
            matches[case_id] = matches.get(case_id, True) and holds(values)
        except conditions.ConditionError as error:
            matches[case_id] = False
            result.errors[str(error)] += 1
    matching = {case.pk: case for case in cases.filter(pk__among=[*filter(matches.get, tried)])}
    for case in (matching[pk] for pk in tried if pk in matching):
        if gate.bars(inventory.of(case.entity_list), rules.written_for(rule)):
            result.on_critical_assets += 1
        else:
            result.closed.append(case)
    return result

"""What runs may spend, and have spent."""

from collections.abc import Mapping
from datetime import date

from django.db.models import QuerySet

from agents.declared import BudgetSpec, PriceSpec
from agents.models import Ending, Run, Spend
from agents.runtime import team
from agents.runtime.role import Role
from common import bulk, clock
from common.prepared import prepared
from triage.models import Queue

# About 150 investigations. It holds until a budget for the whole desk is declared.
DEFAULT = BudgetSpec(name="default", tokens_a_day=5_000_000)
ADD_UP = (
    "(day, queue_id) DO UPDATE SET tokens = agents_spend.tokens + excluded.tokens, "
    "cost = agents_spend.cost + excluded.cost"
)


def today() -> list[tuple[BudgetSpec, int, float]]:
    """Each budget, with the tokens and money that have gone from it."""
    budgets = list(BudgetSpec.all().values())
    if all(budget.queues is not None for budget in budgets):
        budgets.append(DEFAULT)
    rows = _spent(clock.now().date())
    return [
        (
            budget,
            sum(tokens for queue, tokens, _ in rows if budget.serves(queue)),
            sum(cost for queue, _, cost in rows if budget.serves(queue)),
        )
        for budget in budgets
    ]


def with_budget_left(queues: list[Queue]) -> list[Queue]:
    gone = [
        budget
        for budget, tokens, cost in today()
        if _reaches(tokens, budget.tokens_a_day) or _reaches(cost, budget.cost_a_day)
    ]
    return [queue for queue in queues if not any(budget.serves(queue.name) for budget in gone)]


def cap_reached(run: Run, role: Role, top: Role) -> Ending | None:
    """What forbids the run another call. `top` is the role of the first run of its team."""
    if not run.steps_left:
        return Ending.STEP_CAP
    own = [(run.tokens, run.cost)]
    shared = own if team.is_alone(run) else list(run.team().values_list("tokens", "cost"))
    for limits, rows in (role, own), (top, shared):
        tokens, cost = sum(tokens for tokens, _ in rows), sum(cost or 0 for _, cost in rows)
        if _reaches(tokens, limits.tokens) or _reaches(cost, limits.cost):
            return Ending.SPEND_CAP
    return None if with_budget_left([run.queue]) else Ending.DAILY_CAP


def charge(run: Run, usage: Mapping[str, int]) -> float | None:
    """Count one call against the day. Returns its cost, if its model has a price."""
    cost = None
    if price := PriceSpec.all().get(run.model):
        rates = {kind: getattr(price, kind) for kind in usage}
        cost = sum(n * (price.input if rates[k] is None else rates[k]) for k, n in usage.items())
        cost /= 1e6
    row = (clock.now().date(), run.queue_id, sum(usage.values()), cost or 0.0)
    bulk.insert(Spend, ["day", "queue", "tokens", "cost"], [row], on_conflict=ADD_UP)
    return cost


@prepared
def _spent(day: date) -> QuerySet[Spend, tuple[str, int, float]]:
    return Spend.objects.filter(day=day).values_list("queue__name", "tokens", "cost")


def _reaches(spent: float, cap: float | None) -> bool:
    return cap is not None and spent >= cap

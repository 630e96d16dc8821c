"""Runs a model agent on cases that people have answered, without letting it see their answers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, islice, zip_longest

from django.db.models import Q, QuerySet

from agents import record
from agents.investigator import starting
from agents.models import Ending, Run
from agents.runtime import loop
from agents.runtime.role import Role
from agents.second_opinion import agent as second_opinion
from common.errors import Refusal
from common.text import count
from triage import bounds, lifecycle
from triage.models import Case, Queue
from triage.vocabulary import Verdict

# Each of these would end every later run too, and says nothing of the agent.
HOPELESS = (Ending.DAILY_CAP, Ending.UNAVAILABLE, Ending.REJECTED)


def sample(agent: str, queues: Sequence[Queue], limit: int) -> list[Case]:
    """The latest. Real cases are rare and matter most, so they get up to half of the places."""
    cases = Case.objects.filter(queue__in=queues).select_related("queue").order_by("-pk")
    if agent == second_opinion.ROLE.name:
        return list(cases.filter(request__example__isnull=False)[:limit])
    real = cases.filter(verdict=Verdict.REAL)[:limit]
    harmless = cases.filter(verdict__in=[Verdict.NOISE, Verdict.EXPECTED])[:limit]
    return list(islice(filter(None, chain(*zip_longest(real, harmless))), limit))


def run_all(
    agent: str, cases: Sequence[Case], cast: Mapping[str, Role], advance: Callable[[int], None]
) -> QuerySet[Run]:
    ids: list[int] = []
    for case in cases:
        with lifecycle.changing_cases():
            if agent == second_opinion.ROLE.name:
                run = second_opinion.start(case, cast[agent], is_trial=True)
            else:
                run = starting.investigate(case, cast, is_trial=True, lead=agent == "lead")
        run = loop.work_on(run, cast)
        if run.reason in HOPELESS:
            raise Refusal(f"Stopped after {count(len(ids), 'case')}. {run.summary}")
        ids.append(run.pk)
        advance(1)
    return Run.objects.filter(Q(pk__in=ids) | Q(root__in=ids))


def report(trials: QuerySet[Run]) -> Iterator[str]:
    (top,), everyone = record.of_runs(trials.filter(parent=None)), record.of_runs(trials)
    real = sum(n for (_, said), n in top.pairs.items() if said == Verdict.REAL)
    yield f"Cases: {top.answers:,}. It gave advice on {top.compared:,}."
    yield f"Agreed with people: {top.agreed:,} of {top.compared:,}."
    if real:
        yield (
            f"Real cases called harmless: {top.misses:,} of {real:,}. "
            f"The true rate may be up to {bounds.highest_rate(top.misses, real):.0%}."
        )
    for (advice, said), number in sorted(top.pairs.items()):
        yield f"  it said {advice or 'nothing'}, people said {said}: {number:,}"
    yield "Endings: " + ", ".join(f"{reason} {n:,}" for reason, n in top.common_reasons) + "."
    costs = [each.cost for each in everyone if each.cost is not None]
    yield (
        f"Each case took {sum(each.model_calls for each in everyone) / top.answers:.1f} calls "
        f"and {sum(each.tokens for each in everyone) // top.answers:,} tokens"
        + (f", and cost {sum(costs) / top.answers:.4f}." if costs else ".")
    )
    yield f"Runs: {', '.join(map(str, trials.filter(parent=None).values_list('pk', flat=True)))}."

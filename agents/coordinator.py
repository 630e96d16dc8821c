"""Asks each agent its question, checks the answers, and hands them to the gate."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from agents import asking
from agents.asking import Failure
from agents.contracts import Agent, Answer
from agents.enricher.agent import ENRICHER
from agents.enricher.contract import Enrichment
from agents.investigator.closer import INVESTIGATOR
from agents.learner.agent import LEARNER
from agents.matcher.agent import MATCHER
from agents.models import Status
from agents.resolver.agent import RESOLVER
from agents.tools import lookups
from common import clock
from triage import gate
from triage.models import Case
from triage.vocabulary import Guard, ReasonCode, Verdict

# In the order in which their closers are tried.
AGENTS: list[Agent[Any]] = [ENRICHER, MATCHER, RESOLVER, LEARNER, INVESTIGATOR]
# After a real case, its like goes to people for a week, or until one of them calls it noise.
REAL_STANDS_FOR = timedelta(days=7)


def judge(cases: Sequence[Case]) -> None:
    """Call it inside `changing_cases()`."""
    answers: dict[int, dict[str, Answer]] = {case.pk: {} for case in cases}
    for agent in AGENTS:
        for case_id, answer in asking.ask(agent, cases).items():
            answers[case_id][agent.name] = answer
    for case in cases:
        case.memo = {name: a.memo for name, a in answers[case.pk].items() if a.memo is not None}
    changed = gate.settle([_weigh(case, answers[case.pk]) for case in cases])
    lookups.want_for([case for case in cases if not case.is_closed])
    asking.keep(
        (case_id, name, answer)
        for case_id, given in answers.items()
        for name, answer in given.items()
        if case_id in changed or isinstance(answer, Failure)
    )


def give_up_on(cases: Sequence[Case], guard: Guard) -> None:
    """Leave `cases` to people, with no word from the agents. Call it inside `changing_cases()`."""
    for case in cases:
        case.memo = {}
    gate.settle([gate.Judgement(case, doubt=guard) for case in cases])


def _weigh(case: Case, answers: dict[str, Answer]) -> gate.Judgement:
    closers = [closer for answer in answers.values() for closer in answer.closers]
    complete = not any(isinstance(answer, Failure) for answer in answers.values()) and all(
        agent.name in answers and answers[agent.name].status == Status.ANSWERED
        for agent in AGENTS
        if agent.required
    )
    enrichment = answers.get(ENRICHER.name)
    if not isinstance(enrichment, Enrichment):
        return gate.Judgement(case, closers, doubt=Guard.INCOMPLETE)
    here = enrichment.history.here
    if (
        here.last_verdict == Verdict.REAL
        and here.last_verdict_at
        and clock.now() - here.last_verdict_at < REAL_STANDS_FOR
    ):
        # A source that says "it is over" does not claim that it was noise.
        closers = [
            c if c.code == ReasonCode.SOURCE_RESOLVED else replace(c, objection=Guard.CONTRADICTED)
            for c in closers
        ]
    if any(closer.code == ReasonCode.SOURCE_RESOLVED for closer in closers):
        # Nothing fires any more, so no closer's time can run out.
        closers = [replace(closer, until=None) for closer in closers]
    return gate.Judgement(case, closers, enrichment.assets, None if complete else Guard.INCOMPLETE)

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
# An outdated memo costs only a second reading of the case's alerts.
CHEAP_TO_READ = 100


def judge(cases: Sequence[Case]) -> None:
    """Call it inside `changing_cases()`."""
    answers = _ask_all(cases)
    for case in cases:
        case.memo = _memo(answers[case.pk])
    changed = gate.settle([_weigh(case, answers[case.pk]) for case in cases])
    lookups.want_for([case for case in cases if not case.is_closed])
    asking.keep(
        (case_id, name, answer)
        for case_id, given in answers.items()
        for name, answer in given.items()
        if case_id in changed or isinstance(answer, Failure)
    )


def changing(cases: Sequence[Case]) -> list[int]:
    """The ids of those open cases for which `judge` is worth the lock. It spoils the objects."""
    answers = _ask_all(cases)
    changed = gate.would_change([_weigh(case, answers[case.pk]) for case in cases])
    changed |= {case.pk for _, case in lookups.missing([c for c in cases if c.pk not in changed])}
    return [
        case.pk
        for case in cases
        if case.pk in changed
        or _has_failure(answers[case.pk])
        or (case.alert_count > CHEAP_TO_READ and case.memo != _memo(answers[case.pk]))
    ]


def _has_failure(answers: dict[str, Answer]) -> bool:
    return any(isinstance(answer, Failure) for answer in answers.values())


def _ask_all(cases: Sequence[Case]) -> dict[int, dict[str, Answer]]:
    answers: dict[int, dict[str, Answer]] = {case.pk: {} for case in cases}
    for agent in AGENTS:
        for case_id, answer in asking.ask(agent, cases).items():
            answers[case_id][agent.name] = answer
    return answers


def _memo(answers: dict[str, Answer]) -> dict[str, Any]:
    return {name: answer.memo for name, answer in answers.items() if answer.memo is not None}


def _weigh(case: Case, answers: dict[str, Answer]) -> gate.Judgement:
    closers = [closer for answer in answers.values() for closer in answer.closers]
    complete = not _has_failure(answers) and all(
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

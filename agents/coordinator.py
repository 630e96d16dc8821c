"""Asks each agent its question, checks the answers, and hands them to the gate."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.db import InterfaceError, OperationalError, transaction

from agents.contracts import Agent, Answer
from agents.enricher.agent import ENRICHER
from agents.enricher.contract import Enrichment
from agents.matcher.agent import MATCHER
from agents.models import Finding, Status
from agents.resolver.agent import RESOLVER
from common import bulk, clock
from triage import gate
from triage.models import Case
from triage.vocabulary import Guard, ReasonCode, Verdict

logger = logging.getLogger(__name__)

# In the order in which their closers are tried.
AGENTS: list[Agent[Any]] = [ENRICHER, MATCHER, RESOLVER]
# After a real case, its like goes to people for a week, or until one of them calls it noise.
REAL_STANDS_FOR = timedelta(days=7)
FINDING_FIELDS = ("case at agent version status reason confidence summary evidence").split()


class Failure(Answer):
    """Stands in for the answer of an agent that crashed or broke its contract."""


def judge(cases: Sequence[Case]) -> None:
    """Call it inside `changing_cases()`."""
    answers: dict[int, dict[str, Answer]] = {case.pk: {} for case in cases}
    for agent in AGENTS:
        for case_id, answer in _ask(agent, cases).items():
            answers[case_id][agent.name] = answer
    for case in cases:
        case.memo = {name: a.memo for name, a in answers[case.pk].items() if a.memo is not None}
    changed = gate.settle([_weigh(case, answers[case.pk]) for case in cases])
    _keep(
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


def _ask(agent: Agent[Any], cases: Sequence[Case]) -> dict[int, Answer]:
    try:
        with transaction.atomic():
            inputs = agent.gather(cases)
    except (InterfaceError, OperationalError):
        raise
    except Exception as error:
        if len(cases) == 1:
            return {cases[0].pk: _crashed(agent, error)}
        # One bad case must not cost the others their answers.
        half = len(cases) // 2
        return _ask(agent, cases[:half]) | _ask(agent, cases[half:])
    return {case_id: _checked(agent, given) for case_id, given in inputs.items()}


def _checked(agent: Agent[Any], given: object) -> Answer:
    try:
        answer = agent.answer(given)
    except Exception as error:
        return _crashed(agent, error)
    version = agent.contract.model_fields["version"].default
    if not isinstance(answer, agent.contract) or answer.version != version:
        return _failure("broken_contract", f"The {agent.name}'s answer did not fit its contract.")
    return answer


def _crashed(agent: Agent[Any], error: Exception) -> Failure:
    logger.error("The %s failed.", agent.name, exc_info=error)
    return _failure("crashed", f"The {agent.name} failed with {type(error).__name__}.")


def _failure(reason: str, summary: str) -> Failure:
    return Failure(version=0, status=Status.ABSTAINED, reason=reason, summary=summary, confidence=0)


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
        closers = [replace(c, contradicted=c.code != ReasonCode.SOURCE_RESOLVED) for c in closers]
    return gate.Judgement(case, closers, enrichment.assets, None if complete else Guard.INCOMPLETE)


def _keep(answers: Iterable[tuple[int, str, Answer]]) -> None:
    now, common = clock.now(), set(Answer.model_fields)
    rows = (
        (
            case_id,
            now,
            name,
            answer.version,
            answer.status.value,
            answer.reason,
            answer.confidence,
            answer.summary,
            answer.model_dump(mode="json", exclude=common),
        )
        for case_id, name, answer in answers
    )
    bulk.insert(Finding, FINDING_FIELDS, rows)

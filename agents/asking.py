"""Asks one agent about some cases, holds it to its contract, and keeps what it said."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import InterfaceError, OperationalError
from orjson import Fragment

from agents.contracts import Agent, Answer
from agents.models import Finding, Status
from common import bulk, clock, tracing
from common.locks import shielded
from triage.models import Case

logger = logging.getLogger(__name__)

FIELDS = "case at agent version status reason confidence summary evidence".split()


class Failure(Answer):
    """Stands in for the answer of an agent that crashed or broke its contract."""


def ask(agent: Agent[Any], cases: Sequence[Case]) -> dict[int, Answer]:
    try:
        with shielded():
            inputs = agent.gather(cases)
    except InterfaceError, OperationalError:
        raise
    except Exception as error:
        if len(cases) == 1:
            return {cases[0].pk: _crashed(agent, error)}
        # One bad case must not cost the others their answers.
        half = len(cases) // 2
        return ask(agent, cases[:half]) | ask(agent, cases[half:])
    if tracing.is_on():
        return {case_id: _traced(agent, case_id, given) for case_id, given in inputs.items()}
    return {case_id: _checked(agent, given) for case_id, given in inputs.items()}


def keep(answers: Iterable[tuple[int, str, Answer]]) -> None:
    """Store answers, each given with its case's id and its agent's name, as findings."""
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
            Fragment(answer.model_dump_json(exclude=common)),
        )
        for case_id, name, answer in answers
    )
    bulk.stream(Finding, FIELDS, rows)


def _traced(agent: Agent[Any], case_id: int, given: object) -> Answer:
    with tracing.span(f"invoke_agent {agent.name}", tracing.trace_id("case", case_id)):
        return _checked(agent, given)


def _checked(agent: Agent[Any], given: object) -> Answer:
    try:
        answer = agent.answer(given)
    except Exception as error:
        return _crashed(agent, error)
    if not isinstance(answer, agent.contract) or answer.version != agent.version:
        return _failure("broken_contract", f"The {agent.name}'s answer did not fit its contract.")
    return answer


def _crashed(agent: Agent[Any], error: Exception) -> Failure:
    logger.error("The %s failed.", agent.name, exc_info=error)
    return _failure("crashed", f"The {agent.name} failed with {type(error).__name__}.")


def _failure(reason: str, summary: str) -> Failure:
    return Failure(version=0, status=Status.ABSTAINED, reason=reason, summary=summary, confidence=0)

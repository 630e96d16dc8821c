"""Puts new requests to the router, and draws some of those that it is sure of for a person."""

import logging

from django.db import InterfaceError, OperationalError

from agents import asking
from agents.contracts import Answer
from agents.models import Status
from agents.router import agent, threshold
from agents.router.contract import Routing
from triage import lifecycle, requests, sampling

logger = logging.getLogger(__name__)

BATCH = 50


def step() -> bool:
    """Route one batch, and say whether there was any."""
    if not (cases := requests.unrouted(BATCH)):
        return False
    try:
        agent.study()
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("The router could not learn, and goes by what it knew.")
    answers = asking.ask(agent.ROUTER, cases)
    with lifecycle.changing_cases():
        requests.follow({case_id: _advice(case_id, answer) for case_id, answer in answers.items()})
        asking.keep((case_id, agent.ROUTER.name, answer) for case_id, answer in answers.items())
    return True


def _advice(case_id: int, answer: Answer) -> requests.Advice:
    if not isinstance(answer, Routing):
        return requests.Advice(reason=answer.summary)
    if answer.status != Status.ANSWERED or answer.threshold is None:
        return requests.Advice(answer.guesses, answer.confidence, reason=answer.summary)
    chance = threshold.audit_chance(answer.confidence, answer.threshold)
    drawn = sampling.lot(f"request {case_id}") < chance
    reason = answer.summary + (" It was drawn at random for a person to check." if drawn else "")
    return requests.Advice(answer.guesses, answer.confidence, chance, not drawn, reason)

"""A module for each way of carrying an action out. Each makes one attempt."""

from dataclasses import replace
from importlib import import_module

from approvals import outcomes
from approvals.models import Proposal
from approvals.outcomes import Outcome
from common import outbound, secrets, tracing


def run(proposal: Proposal) -> Outcome:
    target = proposal.target
    variable = getattr(target, "token_env", None)
    try:
        token = secrets.from_environment(variable) if variable else ""
        executor = import_module(f"{__name__}.{type(target).__name__.lower()}")
        with tracing.span(f"execute {proposal.action}", proposal.trace_id, proposal=proposal.pk):
            outcome: Outcome = executor.run(target, proposal, token)
    except (secrets.MissingSecret, outbound.NotSent) as error:
        return outcomes.not_sent(error)
    except outbound.NoAnswer as error:
        return outcomes.no_answer(error)
    return replace(outcome, result=secrets.without(token, outcome.result))

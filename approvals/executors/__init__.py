"""A module for each way of carrying an action out. Each makes one attempt."""

import json
from dataclasses import replace
from importlib import import_module
from urllib.parse import quote

from approvals import outcomes
from approvals.models import Proposal
from approvals.outcomes import Outcome
from common import outbound, secrets


def run(proposal: Proposal) -> Outcome:
    target = proposal.target
    variable = getattr(target, "token_env", None)
    try:
        token = secrets.from_environment(variable) if variable else ""
        executor = import_module(f"{__name__}.{type(target).__name__.lower()}")
        outcome: Outcome = executor.run(target, proposal, token)
    except (secrets.MissingSecret, outbound.NotSent) as error:
        return outcomes.not_sent(error)
    except outbound.NoAnswer as error:
        return outcomes.no_answer(error)
    result = outcome.result
    # A target may echo it inside JSON or a URL.
    as_json = json.dumps(token)[1:-1]
    for spelling in filter(
        None, [token, as_json, as_json.replace("/", "\\/"), quote(token, safe="")]
    ):
        result = result.replace(spelling, "[token]")
    return replace(outcome, result=result)

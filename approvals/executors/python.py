"""Calls a function that an installed package names in the `watchdesk.actions` entry points."""

from importlib.metadata import entry_points

from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import ENTRY_POINTS, Python
from common.outbound import NotSent


def run(target: Python, proposal: Proposal, token: str) -> Outcome:
    try:
        function = entry_points(group=ENTRY_POINTS)[target.entry_point].load()
    except Exception as error:
        raise NotSent(f"{target.entry_point} cannot be loaded ({type(error).__name__})") from error
    try:
        done, result = function(proposal.arguments, key=str(proposal.key), token=token)
    except (Exception, SystemExit) as error:
        # It may have got some way before it raised.
        return Outcome(State.UNKNOWN, f"It raised {type(error).__name__}: {error}")
    return Outcome(State.SUCCEEDED if done else State.FAILED, str(result))

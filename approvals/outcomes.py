"""How an attempt went, and what follows from that."""

from dataclasses import dataclass
from datetime import timedelta

from approvals import transitions
from approvals.models import Proposal, State
from common import clock
from common.text import shorten, storable
from trail.events import Event

RESULT_LIMIT = 2_000
# Only for a target that honours the key. One pause for each further attempt.
RETRY_AFTER = (timedelta(seconds=5), timedelta(seconds=30))


@dataclass(frozen=True)
class Outcome:
    state: State
    result: str


def not_sent(cause: object) -> Outcome:
    return Outcome(State.FAILED, f"Nothing was sent: {cause}.")


def no_answer(cause: object) -> Outcome:
    return Outcome(State.UNKNOWN, f"It was sent, and no answer came ({cause}).")


def record(proposal: Proposal, outcome: Outcome) -> None:
    """For a proposal that this transaction has taken."""
    state, result = outcome.state, shorten(storable(outcome.result), RESULT_LIMIT)
    if state == State.FAILED and proposal.attempts > 1:
        # That this attempt failed says nothing of the one whose answer was lost.
        state = State.UNKNOWN
    may_retry = proposal.target.honours_key and proposal.attempts <= len(RETRY_AFTER)
    if state == State.UNKNOWN and may_retry and proposal.state == State.EXECUTING:
        again = clock.now() + RETRY_AFTER[proposal.attempts - 1]
        transitions.change(proposal, run_at=again, deadline=None, result=result)
        transitions.note(Event.RETRYING, proposal, why=result)
    elif state != proposal.state:
        transitions.end(proposal, state, result)

"""Runs what was approved, once. The attempt is committed before the call, and never repeated."""

from datetime import timedelta

from django.db import transaction

from accounts.models import User
from accounts.services import require_person
from approvals import decisions, selectors
from approvals.models import Proposal, State
from approvals.transitions import move, note, take
from common import clock
from common.errors import Conflict, Forbidden
from common.text import written
from common.wake import wake
from trail.events import Event

# On top of the call's own time-out, before a silent worker is taken for dead.
GRACE = timedelta(seconds=30)
EVENTS = {
    State.SUCCEEDED: Event.SUCCEEDED,
    State.FAILED: Event.FAILED,
    State.UNKNOWN: Event.UNKNOWN,
}


def execute_next() -> bool:
    """Run the proposal that has been approved longest. Says whether there was one."""
    proposal = Proposal.objects.filter(state=State.APPROVED).order_by("pk").first()
    if proposal and _begin(proposal):
        # Slow to import, and only the outbound worker calls out.
        from approvals import http

        outcome = http.call(proposal)
        with transaction.atomic():
            # An answer that comes after the call was given up for lost is still the answer.
            if take(proposal, State.EXECUTING, State.UNKNOWN):
                _finish(proposal, outcome.state, outcome.result)
    return proposal is not None


def settle_unknown(proposal: Proposal, *, actor: User, succeeded: bool, reason: str) -> None:
    """A person has checked the target, and says what happened."""
    require_person(actor)
    reason = written(reason, "reason", required=True)
    with transaction.atomic():
        if not take(proposal, State.UNKNOWN):
            raise Conflict(f"The outcome is not in doubt: the proposal is {proposal.state}.")
        if not selectors.unknown_for(actor).filter(pk=proposal.pk).exists():
            raise Forbidden("Only an approver or a supervisor can settle the outcome.")
        state = State.SUCCEEDED if succeeded else State.FAILED
        _finish(proposal, state, f"Checked by {actor}: {reason}", actor=actor)


@transaction.atomic
def _begin(proposal: Proposal) -> bool:
    lost_at = clock.now() + proposal.target.timeout + GRACE
    if not move(proposal, state=State.EXECUTING, deadline=lost_at):
        return False
    # Another thread can start on the next one while this call lasts.
    wake("approvals.execute")
    if proposal.compute_digest() != proposal.digest:
        _finish(proposal, State.FAILED, "Nothing was sent: this is not what was approved.")
        return False
    if decisions.approvals(proposal) < proposal.policy.quorum:
        _finish(proposal, State.FAILED, "Nothing was sent: it no longer has its quorum.")
        return False
    note(Event.EXECUTING, proposal, key=str(proposal.key))
    return True


def _finish(proposal: Proposal, state: State, result: str, *, actor: User | None = None) -> None:
    move(proposal, state=state, deadline=None, result=result)
    note(EVENTS[state], proposal, actor=actor, why=result)

"""What happens when nobody answers. Deadlines are columns, so they outlive any process."""

from django.db import transaction

from approvals.models import Proposal, State
from approvals.transitions import move, note, reach
from common import clock
from trail.events import Event

LOST = "The worker stopped during the call. Check the target to see whether it took effect."


def sweep() -> None:
    for proposal in Proposal.objects.filter(deadline__lte=clock.now()).order_by("deadline"):
        enforce(proposal)


def enforce(proposal: Proposal) -> None:
    """Escalate, expire or give up on the proposal if its time has come."""
    while proposal.deadline and proposal.deadline <= clock.now():
        with transaction.atomic():
            if not _advance(proposal):
                proposal.refresh_from_db()


def _advance(proposal: Proposal) -> bool:
    later = proposal.policy.steps[proposal.step + 1 :]
    if proposal.state == State.EXECUTING:
        moved = move(proposal, state=State.UNKNOWN, deadline=None, result=LOST)
        if moved:
            note(Event.UNKNOWN, proposal, why=LOST)
    elif later:
        # Counted from now, so that after an outage each step still gets its time.
        moved = move(proposal, step=proposal.step + 1, deadline=clock.now() + later[0].within)
        if moved:
            reach(proposal)
            note(Event.ESCALATED, proposal, group=", ".join(later[0].groups))
    else:
        moved = move(proposal, state=State.EXPIRED, deadline=None)
        if moved:
            note(Event.EXPIRED, proposal)
    return moved

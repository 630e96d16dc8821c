from django.db import transaction

from accounts.models import User
from accounts.services import require_person
from approvals import deadlines, policies, selectors
from approvals.models import Channel, Choice, Proposal, State
from approvals.transitions import move, note, take
from common import clock
from common.errors import Conflict, Forbidden
from common.text import written
from common.wake import wake
from trail.events import Event


def decide(
    proposal: Proposal, *, actor: User, choice: Choice, digest: str, reason: str, channel: Channel
) -> None:
    """`digest` is that of the proposal as the decider saw it."""
    require_person(actor)
    # A deadline holds from the moment that it passes, not from when a sweep notices.
    deadlines.enforce(proposal)
    if proposal.proposer_id == actor.pk:
        raise Forbidden("You proposed this, so others must decide. You can withdraw it.")
    if actor.pk in policies.interested(proposal):
        raise Forbidden("This is for a request of your own, so others must decide.")
    if not selectors.is_approver(actor, proposal):
        raise Forbidden("You are not among the approvers that this proposal has reached.")
    with transaction.atomic():
        if not take(proposal, State.PENDING):
            raise Conflict(f"This proposal is already settled: it is {proposal.state}.")
        if digest != proposal.digest:
            raise Conflict("digest: this is not the proposal that you were shown. Read it again.")
        if proposal.decisions.filter(user=actor).exists():
            raise Conflict("You have already decided on this proposal.")
        reason = written(reason, "reason", required=choice == Choice.REJECT)
        proposal.decisions.create(
            user=actor, choice=choice, digest=digest, reason=reason, channel=channel, at=clock.now()
        )
        if choice == Choice.REJECT:
            move(proposal, state=State.REJECTED, deadline=None, result=reason)
            note(Event.REJECTED, proposal, actor=actor, why=reason, channel=channel)
            return
        signed, quorum = approvals(proposal), proposal.policy.quorum
        note(
            Event.APPROVED,
            proposal,
            actor=actor,
            why=reason,
            channel=channel,
            approvals=signed,
            quorum=quorum,
        )
        if signed >= quorum:
            move(proposal, state=State.APPROVED, deadline=None)
            wake("approvals.execute")


def approvals(proposal: Proposal) -> int:
    """How many have approved this very proposal, and still have the right to."""
    signers = policies.signers(proposal.policy.groups(proposal.step))
    given = proposal.decisions.filter(choice=Choice.APPROVE, digest=proposal.digest)
    return given.filter(user__in=signers.values("pk")).count()

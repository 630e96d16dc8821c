"""What approvers do."""

from datetime import timedelta

from django.db import transaction
from django.utils.translation import gettext

from accounts.assurance import Assurance
from accounts.models import User
from accounts.services import require_person
from approvals import deadlines, policies, proposals, selectors, transitions
from approvals.definitions import Policy
from approvals.models import Channel, Choice, Comment, Decision, Proposal, State
from approvals.transitions import note
from common import bulk, clock
from common.errors import Conflict, Forbidden, Invalid
from common.text import canonical, spell_duration, written
from trail.events import Event


class Unconfirmed(Forbidden):
    """The decision is theirs to make, once they have shown who they are as the policy asks."""


def decide(
    proposal: Proposal,
    *,
    actor: User,
    choice: Choice,
    digest: str,
    reason: str,
    assurance: Assurance | None,
    alternative: object = None,
) -> None:
    """`digest` is that of the proposal as the decider saw it. A token gives no `assurance`."""
    require_person(actor)
    # A deadline holds from the moment that it passes, not from when a sweep notices.
    deadlines.enforce(proposal)
    if policies.is_interested(actor, proposal):
        raise Forbidden(gettext("You proposed, changed or requested this, so others must decide."))
    if not selectors.is_approver(actor, proposal):
        raise Forbidden(gettext("You are not among the approvers that this proposal has reached."))
    channel = Channel.BROWSER if assurance else Channel.TOKEN
    with transaction.atomic():
        # Whatever changes who may decide also changes the digest.
        proposals.require_pending(proposal, digest)
        if any(each.user_id == actor.pk for each in policies.decisions(proposal)):
            raise Conflict(gettext("You have already decided on this proposal."))
        if lack := lacking(proposal.policy, assurance, choice):
            raise Unconfirmed(lack)
        reason = written(reason, "reason", required=choice == Choice.REJECT)
        decision = {
            "proposal": proposal.pk,
            "user": actor.pk,
            "choice": choice,
            "digest": digest,
            "reason": reason,
            "alternative_json": _as_json(alternative if choice == Choice.REJECT else None),
            "channel": channel,
            "at": clock.now(),
        }
        bulk.insert(Decision, list(decision), [list(decision.values())])
        if choice == Choice.REJECT:
            transitions.end(proposal, State.REJECTED, reason, actor=actor, channel=channel)
            return
        signed, quorum = policies.approvals(proposal), proposal.policy.quorum
        counts = {"approvals": signed, "quorum": quorum}
        note(Event.APPROVED, proposal, actor=actor, why=reason, channel=channel, **counts)
        if signed >= quorum:
            transitions.approve(proposal)


def lacking(policy: Policy, assurance: Assurance | None, choice: Choice = Choice.APPROVE) -> str:
    """What the policy asks of a sign-in that this one has not got. Saying no takes no more."""
    proof_needed = choice == Choice.APPROVE and (policy.second_factor or policy.signed_in_within)
    if assurance is None:
        refused = proof_needed or not policy.tokens
        return "This policy takes decisions only in the browser, not by token." if refused else ""
    if not proof_needed:
        return ""
    at = assurance.second_factor_at if policy.second_factor else assurance.signed_in_at
    if at and clock.now() - at <= (policy.signed_in_within or timedelta.max):
        return ""
    what = gettext("your second factor") if policy.second_factor else gettext("a sign-in")
    if policy.signed_in_within:
        said = gettext("To approve, this policy asks for {what} within {span}.")
        return said.format(what=what, span=spell_duration(policy.signed_in_within))
    return gettext("To approve, this policy asks for {what}.").format(what=what)


@transaction.atomic
def comment(proposal: Proposal, *, actor: User, text: str) -> None:
    """Ask a question, or answer one. The deadline runs on."""
    if not selectors.may_edit(actor, proposal):
        raise Forbidden(gettext("Only its proposers and approvers write on a proposal."))
    text = written(text, "text", required=True)
    proposals.require_pending(proposal)
    row = proposal.pk, actor.pk, text, clock.now()
    bulk.insert(Comment, ["proposal", "author", "text", "at"], [row])
    note(Event.ASKED, proposal, actor=actor, why=text)


def _as_json(alternative: object) -> str:
    try:
        return written(canonical(alternative or None), "alternative")
    except (ValueError, RecursionError) as error:
        raise Invalid("alternative: it must be text, or plain JSON.") from error

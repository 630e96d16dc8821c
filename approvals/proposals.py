"""Asking for an action, and taking the request back."""

import uuid
from typing import Any

from django.db import transaction

from accounts.models import User
from approvals import policies, selectors
from approvals.arguments import validated
from approvals.models import Action, Proposal, State
from approvals.transitions import move, note, reach, take
from common import clock
from common.errors import Conflict, Forbidden, Invalid, NotFound
from common.text import count, storable, written
from trail.events import Event
from triage import lifecycle, verdicts
from triage import selectors as cases
from triage.models import Case


def propose(
    *, actor: User, action: str, arguments: dict[str, Any], reason: str, case_id: int | None = None
) -> Proposal:
    # `apply` holds the same lock, so no proposal is made of a definition that is being replaced.
    with lifecycle.changing_cases():
        proposal = _draft(actor=actor, action=action, arguments=arguments, case_id=case_id)
        proposal.reason = written(reason, "reason", required=True)
        proposal.save()
        reach(proposal)
        case = proposal.case
        # Claimed, the case cannot close by itself while the proposal waits.
        if case and not (case.is_closed or case.claimed_by_id or actor.is_service):
            verdicts.claim(case.pk, actor=actor)
        note(Event.PROPOSED, proposal, actor=actor, why=f"{proposal.effect}\n{proposal.reason}")
    return proposal


def _draft(*, actor: User, action: str, arguments: dict[str, Any], case_id: int | None) -> Proposal:
    """The proposal that this would be, checked and not yet saved."""
    found = action_for(actor, action)
    definition, policy = found.definition, policies.policy_for(found)
    arguments_json = validated(definition.arguments, arguments)
    others = policies.signers(policy.groups()).exclude(pk=actor.pk).count()
    if others < policy.quorum:
        raise Conflict(
            f"{found} needs {count(policy.quorum, 'approval')}, and has only "
            f"{count(others, 'approver')} apart from you. Nobody approves their own proposal."
        )
    now = clock.now()
    proposal = Proposal(
        action=found,
        queue_id=found.queue_id,
        case=_evidence(actor, found, case_id),
        proposer=actor,
        proposed_at=now,
        key=uuid.uuid4(),
        target_json=definition.http.model_dump_json(),
        arguments_json=arguments_json,
        effect=definition.effect_of(arguments),
        policy_json=policy.model_dump_json(),
        deadline=now + policy.steps[0].within,
    )
    proposal.digest = proposal.compute_digest()
    return proposal


def action_for(actor: User, name: str) -> Action:
    action = Action.objects.filter(name=storable(name), is_active=True).first()
    if action is None:
        raise NotFound(f"There is no action {name!r}.")
    if not selectors.may_propose(actor, action):
        raise Forbidden(f"You are not among those who may propose {action}.")
    return action


@transaction.atomic
def withdraw(proposal: Proposal, *, actor: User, reason: str = "") -> None:
    if proposal.proposer_id != actor.pk:
        raise Forbidden("Only its proposer can withdraw a proposal.")
    if not _withdraw(proposal, actor, written(reason, "reason")):
        raise Conflict(f"It is too late to withdraw: the proposal is {proposal.state}.")


def void_all(action: Action, why: str) -> None:
    """What people were asked to sign is no longer what the action is."""
    for proposal in action.proposals.filter(state__in=[State.PENDING, State.APPROVED]):
        _withdraw(proposal, None, why)


def _withdraw(proposal: Proposal, actor: User | None, why: str) -> bool:
    if not take(proposal, State.PENDING, State.APPROVED):
        return False
    move(proposal, state=State.WITHDRAWN, deadline=None, result=why)
    note(Event.WITHDRAWN, proposal, actor=actor, why=why)
    return True


def _evidence(actor: User, action: Action, case_id: int | None) -> Case | None:
    if case_id is None:
        return None
    case = cases.one(cases.visible_cases(actor), case_id)
    if case.queue_id != action.queue_id:
        # Otherwise the people of each queue would read the other's case or proposal.
        raise Invalid(f"case: it is in the queue {case.queue}, and {action} belongs to another.")
    return case

from django.db.models import QuerySet

from accounts.models import User
from approvals.definitions import Policy, Step
from approvals.models import Action, Proposal
from triage import rights


def policy_for(action: Action) -> Policy:
    """The action's policy with its approvers named, as a proposal made now would get it."""
    policy = action.definition.approval
    if policy.steps:
        return policy
    supervisors = rights.groups_in(action.queue, rights.Role.SUPERVISOR)
    return Policy(quorum=policy.quorum, steps=[Step(group=supervisors)] if supervisors else [])


def signers(groups: list[str]) -> QuerySet[User]:
    people = User.objects.filter(groups__name__in=groups, is_active=True, is_service=False)
    return people.distinct().order_by("username")


def interested(proposal: Proposal) -> set[int]:
    """Who may not decide on it: its proposer, and whoever made the request that it is for."""
    case = proposal.case
    return {
        proposal.proposer_id,
        *([case.request.requester_id] if case and case.is_request else []),
    }

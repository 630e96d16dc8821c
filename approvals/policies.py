"""Who may sign for a proposal, and whose signatures count."""

from collections import defaultdict
from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import User
from approvals.definitions import Policy, Step
from approvals.models import Action, Choice, Decision, Proposal
from common import clock
from common.prepared import prepared
from triage import rights


def with_approvers(policy: Policy, action: Action) -> Policy:
    """The policy with its approvers named, as a proposal made now would get it."""
    if policy.steps:
        return policy
    return _asking(rights.groups_in(action.queue, rights.Role.SUPERVISOR), policy)


def _asking(supervisors: list[str], policy: Policy) -> Policy:
    return policy.model_copy(update={"steps": [Step(group=supervisors)] if supervisors else []})


def signers(groups: list[str]) -> QuerySet[User]:
    return _people().filter(groups__name__in=groups).distinct().order_by("username")


class Signers:
    """`signers` and `with_approvers` for the whole desk, from two queries."""

    def __init__(self) -> None:
        self._members: dict[str, dict[int, str]] = defaultdict(dict)
        for group, pk, name in _memberships():
            self._members[group][pk] = name
        self._groups = rights.all_groups()

    def supervisors(self, action: Action) -> list[str]:
        """Their groups."""
        return self._groups[action.queue_id, rights.Role.SUPERVISOR]

    def policies(self, action: Action) -> list[Policy]:
        declared, supervisors = action.definition.all_policies, self.supervisors(action)
        return [each if each.steps else _asking(supervisors, each) for each in declared]

    def of(self, groups: Collection[str]) -> dict[int, str]:
        """Their names, by id."""
        return {pk: name for group in groups for pk, name in self._members[group].items()}


@prepared
def _memberships() -> QuerySet[User, tuple[Any, int, str]]:
    return _people().values_list("groups__name", "pk", "username")


def _people() -> QuerySet[User]:
    return User.objects.filter(is_active=True, is_service=False)


def interested(proposal: Proposal) -> set[int]:
    """Who may not decide on it: its proposers, and whoever made the request that it is for."""
    case = proposal.case
    editors = proposal.editors.values_list("pk", flat=True) if proposal.revision else []
    requester = [case.request.requester_id] if case and case.is_request else []
    return {proposal.proposer_id, *editors, *requester}


def approvers(proposal: Proposal, *, up_to_step: int | None) -> QuerySet[User]:
    return signers(proposal.policy.groups(up_to_step)).exclude(pk__in=interested(proposal))


def current(proposal: Proposal) -> QuerySet[Decision]:
    """The decisions on the proposal as it now stands."""
    return on_digest(proposal.pk, proposal.digest)


def on_digest(proposal_id: int, digest: str) -> QuerySet[Decision]:
    return Decision.objects.filter(proposal=proposal_id, digest=digest)


def approvals(proposal: Proposal) -> int:
    """How many have approved this very proposal, and still have the right to."""
    allowed = approvers(proposal, up_to_step=proposal.step).values("pk")
    return current(proposal).filter(choice=Choice.APPROVE, user__in=allowed).count()


def still_to_sign(proposal: Proposal) -> QuerySet[User]:
    decided = current(proposal).values("user")
    return approvers(proposal, up_to_step=proposal.step).exclude(pk__in=decided)


def can_reach_quorum(proposal: Proposal) -> bool:
    """With those whom it has reached so far, and who are not away."""
    present = still_to_sign(proposal).filter(Q(away_until=None) | Q(away_until__lte=clock.now()))
    return approvals(proposal) + present.count() >= proposal.policy.quorum

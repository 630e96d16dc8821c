"""Who may sign for a proposal, and whose signatures count."""

from collections import defaultdict
from collections.abc import Collection
from datetime import datetime
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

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


@prepared
def signers(groups: Collection[str]) -> QuerySet[User]:
    return _signers(groups).order_by("username")


def _signers(groups: Collection[str]) -> QuerySet[User]:
    members = User.groups.through.objects.filter(group__name__among=groups)
    return _people().filter(pk__in=members.values("user"))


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


def is_interested(user: User, proposal: Proposal) -> bool:
    """Its proposers may not decide on it, nor may whoever made the request that it is for."""
    return bool(_has_stake(user.pk, proposal.pk))


def number_of_approvers(proposal: Proposal) -> int:
    """In all of its steps."""
    return len(_standing(proposal.pk, proposal.digest, proposal.policy.groups()))


def current(proposal: Proposal) -> QuerySet[Decision]:
    """The decisions on the proposal as it now stands."""
    return _on_digest(proposal.pk, proposal.digest)


def decisions(proposal: Proposal) -> list[Decision]:
    """The `current` ones, with their users."""
    return _decisions(proposal.pk, proposal.digest)


def approvals(proposal: Proposal) -> int:
    """How many have approved this very proposal, and still have the right to."""
    return sum(choice == Choice.APPROVE for choice, _ in _standing_so_far(proposal))


def still_to_sign(proposal: Proposal) -> list[User]:
    return _undecided(proposal.pk, proposal.digest, proposal.policy.groups(proposal.step))


def can_reach_quorum(proposal: Proposal) -> bool:
    """With those whom it has reached so far, and who are not away."""
    now = clock.now()
    possible = sum(
        choice == Choice.APPROVE if choice else away_until is None or away_until <= now
        for choice, away_until in _standing_so_far(proposal)
    )
    return possible >= proposal.policy.quorum


def _standing_so_far(proposal: Proposal) -> list[tuple[str | None, datetime | None]]:
    return _standing(proposal.pk, proposal.digest, proposal.policy.groups(proposal.step))


@prepared
def _standing(
    proposal_id: int, digest: str, groups: Collection[str]
) -> QuerySet[User, tuple[str | None, datetime | None]]:
    """Each approver's choice, if they have made one, and until when they are away."""
    choice = Subquery(_theirs(proposal_id, digest).values("choice"))
    return _approvers(proposal_id, groups).values_list(choice, "away_until")


@prepared
def _undecided(proposal_id: int, digest: str, groups: Collection[str]) -> QuerySet[User]:
    approvers = _approvers(proposal_id, groups)
    return approvers.filter(~Exists(_theirs(proposal_id, digest))).order_by("username")


@prepared
def _decisions(proposal_id: int, digest: str) -> QuerySet[Decision]:
    return _on_digest(proposal_id, digest).select_related("user")


@prepared
def _has_stake(user_id: int, proposal_id: int) -> QuerySet[Proposal, int]:
    return _stakes(user_id, proposal_id).values_list("pk", flat=True)


def _approvers(proposal_id: int, groups: Collection[str]) -> QuerySet[User]:
    return _signers(groups).filter(~Exists(_stakes(OuterRef("pk"), proposal_id)))


def _stakes(user: int | OuterRef, proposal_id: int) -> QuerySet[Proposal]:
    theirs = Q(proposer=user) | Q(editors=user) | Q(case__request__requester=user)
    return Proposal.objects.filter(theirs, pk=proposal_id)


def _theirs(proposal_id: int, digest: str) -> QuerySet[Decision]:
    return _on_digest(proposal_id, digest).filter(user=OuterRef("pk")).order_by()


def _on_digest(proposal_id: int, digest: str) -> QuerySet[Decision]:
    return Decision.objects.filter(proposal=proposal_id, digest=digest)

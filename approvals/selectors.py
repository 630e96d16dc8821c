from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects

from accounts.models import User
from approvals.models import Action, Decision, Proposal, State
from common.errors import NotFound
from triage import rights


def visible_proposals(user: User) -> QuerySet[Proposal]:
    mine = Q(queue__in=rights.queues_of(user)) | Q(proposer=user) | Q(_has_reached(user))
    return Proposal.objects.filter(mine).select_related("action", "proposer", "queue")


def one(user: User, proposal_id: int) -> Proposal:
    try:
        return visible_proposals(user).get(pk=proposal_id)
    except Proposal.DoesNotExist:
        raise NotFound(f"There is no proposal {proposal_id} that you may see.") from None


def waiting_for(user: User) -> QuerySet[Proposal]:
    """What `user` could sign now, soonest deadline first."""
    signed = Decision.objects.filter(proposal=OuterRef("pk"), user=user)
    return (
        Proposal.objects.filter(_has_reached(user), ~Exists(signed), state=State.PENDING)
        .exclude(proposer=user)
        .exclude(case__request__requester=user)
        .select_related("action", "proposer")
        .order_by("deadline")
    )


def unknown_for(user: User) -> QuerySet[Proposal]:
    """Executions whose outcome `user` could settle."""
    mine = Q(queue__in=rights.supervised_by(user)) | Q(_has_reached(user))
    return Proposal.objects.filter(mine, state=State.UNKNOWN).select_related("action", "proposer")


def is_approver(user: User, proposal: Proposal) -> bool:
    return proposal.reached.filter(user=user).exists()


def may_propose(user: User, action: Action) -> bool:
    groups = action.definition.proposers
    if groups is None:
        return rights.sees(user, action.queue_id)
    prefetch_related_objects([user], "groups")
    return any(group.name in groups for group in user.groups.all())


def actions_for(user: User, *, queue_id: int | None = None) -> list[Action]:
    actions = Action.objects.filter(is_active=True).order_by("name")
    if queue_id is not None:
        actions = actions.filter(queue=queue_id)
    return [action for action in actions if may_propose(user, action)]


def _has_reached(user: User) -> Exists:
    reached = Proposal.reached.through.objects
    return Exists(reached.filter(proposal=OuterRef("pk"), group__user=user))

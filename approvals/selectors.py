from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.utils.translation import gettext

from accounts.models import AGENTS, User
from approvals.models import Action, Decision, Proposal, State
from common.errors import NotFound
from common.prepared import prepared
from triage import rights

EARLIER_LISTED = 5


def visible_proposals(user: User) -> QuerySet[Proposal]:
    return _visible(user.pk, rights.ids_of(user)).select_related("action", "proposer", "queue")


def on_case(user: User, case_id: int) -> list[Proposal]:
    """Newest first."""
    return _on_case(user.pk, rights.ids_of(user), case_id)


def one(user: User, proposal_id: int) -> Proposal:
    try:
        return visible_proposals(user).get(pk=proposal_id)
    except Proposal.DoesNotExist:
        raise NotFound(
            gettext("There is no proposal {proposal_id} that you may see.").format(
                proposal_id=proposal_id
            )
        ) from None


def waiting_for(user: User) -> QuerySet[Proposal]:
    """What `user` could sign now, soonest deadline first."""
    signed = Decision.objects.filter(proposal=OuterRef("pk"), digest=OuterRef("digest"), user=user)
    return (
        Proposal.objects.filter(
            _has_reached(user.pk), ~_edited(user.pk), ~Exists(signed), state=State.PENDING
        )
        .exclude(proposer=user)
        .exclude(case__request__requester=user)
        .select_related("action", "proposer")
        .order_by("deadline")
    )


def unknown_for(user: User) -> QuerySet[Proposal]:
    """Executions whose outcome `user` could settle."""
    mine = Q(queue__in=rights.supervised_by(user)) | _has_reached(user.pk)
    return Proposal.objects.filter(mine, state=State.UNKNOWN).select_related("action", "proposer")


def earlier_executions(proposal: Proposal) -> list[Proposal]:
    """Those of the same action on the same target."""
    if not proposal.target_key:
        return []
    same = Proposal.objects.filter(action=proposal.action_id, target_key=proposal.target_key)
    others = (
        same.exclude(pk=proposal.pk) if proposal.is_under_way else same.filter(pk__lt=proposal.pk)
    )
    # A target that answered with an error may have acted all the same.
    ran = others.filter(attempts__gt=0).exclude(result__startswith="Nothing was sent")
    return list(ran.order_by("-pk")[:EARLIER_LISTED])


def is_approver(user: User, proposal: Proposal) -> bool:
    return not user.is_service and proposal.reached.filter(user=user).exists()


def is_proposer(user: User, proposal: Proposal) -> bool:
    return user.pk == proposal.proposer_id or proposal.editors.filter(pk=user.pk).exists()


def may_edit(user: User, proposal: Proposal) -> bool:
    return is_proposer(user, proposal) or is_approver(user, proposal)


def may_undo(user: User, proposal: Proposal) -> bool:
    entitled = rights.works(user, proposal.queue_id) or is_approver(user, proposal)
    return entitled and proposal.action.is_active


def may_propose(user: User, action: Action) -> bool:
    groups = action.definition.proposers
    if user.is_agent:
        return action.definition.caller is None and (groups is None or AGENTS in groups)
    if groups is None:
        return rights.works(user, action.queue_id)
    prefetch_related_objects([user], "groups")
    return any(group.name in groups for group in user.groups.all())


def actions_for(user: User, *, queue_id: int | None = None) -> list[Action]:
    actions = (action for action in _actions() if queue_id in (None, action.queue_id))
    return [action for action in actions if may_propose(user, action)]


@prepared
def _actions() -> QuerySet[Action]:
    return Action.objects.filter(is_active=True).order_by("name")


@prepared
def _on_case(user_id: int, queue_ids: Collection[int], case_id: int) -> QuerySet[Proposal]:
    proposals = _visible(user_id, queue_ids).filter(case=case_id).select_related("proposer")
    shown = "state effect result proposer__username proposer__full_name".split()
    return proposals.only(*shown).order_by("-pk")


def _visible(user_id: int, queue_ids: Collection[int]) -> QuerySet[Proposal]:
    involved = Q(proposer=user_id) | _has_reached(user_id) | _edited(user_id)
    return Proposal.objects.filter(Q(queue__among=queue_ids) | involved)


def _has_reached(user_id: int) -> Q:
    reached = Proposal.reached.through.objects
    return Q(Exists(reached.filter(proposal=OuterRef("pk"), group__user=user_id)))


def _edited(user_id: int) -> Q:
    editors = Proposal.editors.through.objects
    return Q(Exists(editors.filter(proposal=OuterRef("pk"), user=user_id)))

from collections.abc import Collection, Iterable
from heapq import nlargest
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.utils.translation import gettext

from accounts.models import AGENTS, User, users_by_id
from approvals.models import LIVE, Action, Comment, Decision, Proposal, State
from common.errors import NotFound
from common.newest import REACH
from common.prepared import LAST_ID, prepared, replanned
from triage import rights
from triage import selectors as cases
from triage.models import Case

EARLIER_LISTED = 5
RELATED = "action", "proposer", "queue"
# All that is read of the proposals in a list.
LISTED = "action", "proposer", "effect", "state", "proposed_at", "deadline"


def visible_proposals(user: User) -> QuerySet[Proposal]:
    return visible_to(user.pk, rights.ids_of(user)).select_related(*RELATED)


def visible_to(user_id: int, queue_ids: Collection[int]) -> QuerySet[Proposal]:
    involved = Q(proposer=user_id) | _has_reached(user_id) | _edited(user_id)
    return Proposal.objects.filter(Q(queue__among=queue_ids) | involved)


def on_case(user: User, case_id: int) -> list[Proposal]:
    """Newest first."""
    return _on_case(user.pk, rights.ids_of(user), case_id)


def latest(user: User, limit: int, *, before: int | None, but: Collection[int]) -> list[Proposal]:
    """A short look at the newest fills most lists. Who sees few has theirs looked up."""
    before, queue_ids = before or LAST_ID, rights.ids_of(user)
    after = next(iter(_nth_before(before, place=REACH * limit)), 0)
    found = _between(user.pk, queue_ids, after, before, but, limit=limit)
    if len(found) == limit or not after:
        return found
    older = nlargest(limit, {pk for pk in _ids_open_to(user) if pk <= after} - set(but))
    return (found + _among(user.pk, queue_ids, older))[:limit]


def one(user: User, proposal_id: int) -> Proposal:
    if 0 < proposal_id <= LAST_ID and (found := _one(user.pk, rights.ids_of(user), proposal_id)):
        return found[0]
    raise NotFound(
        gettext("There is no proposal {proposal_id} that you may see.").format(
            proposal_id=proposal_id
        )
    )


def find(proposal_id: int) -> Proposal | None:
    """With no check of rights."""
    return next(iter(_with_id(proposal_id)), None) if 0 < proposal_id <= LAST_ID else None


def by_id(proposal_id: int) -> Proposal:
    """For a proposal that is known to be there, with no check of rights."""
    (proposal,) = _with_id(proposal_id)
    return proposal


def case_of(proposal: Proposal) -> Case | None:
    return cases.by_id(proposal.case_id) if proposal.case_id else None


def add_names(listed: Collection[Proposal]) -> None:
    """Give each its action and its proposer. Most share them, so a join would make many copies."""
    actions = {each.pk: each for each in _actions_among({each.action_id for each in listed})}
    people = users_by_id(each.proposer_id for each in listed)
    for each in listed:
        each.action, each.proposer = actions[each.action_id], people[each.proposer_id]


def waiting_for(user: User, limit: int) -> list[Proposal]:
    """What `user` could sign now, soonest deadline first."""
    return _first_waiting(user.pk, limit=limit)


def unknown_for(user: User, limit: int) -> list[Proposal]:
    """Executions whose outcome `user` could settle."""
    return _first_unknown(user.pk, rights.supervised_ids(user), limit=limit)


def number_for(user: User) -> int:
    """Of those two together."""
    return len(_awaiting_ids(user.pk, rights.supervised_ids(user)))


def may_settle(user: User, proposal: Proposal) -> bool:
    return bool(_one_unknown(user.pk, rights.supervised_ids(user), proposal.pk))


def earlier_executions(proposal: Proposal) -> list[Proposal]:
    """Those of the same action on the same target."""
    if not proposal.target_key:
        return []
    before = LAST_ID if proposal.is_under_way else proposal.pk
    return _executions(proposal.action_id, proposal.target_key, before, proposal.pk)


def undoing(proposal: Proposal) -> int | None:
    """The id of its undo, while that is live."""
    return min(_live_undos(proposal.pk), default=None)


@prepared
def comments_on(proposal_id: int) -> QuerySet[Comment]:
    return Comment.objects.filter(proposal=proposal_id).select_related("author")


@prepared
def reached_ids(proposal_id: int) -> QuerySet[Any, int]:
    """Of the groups that it has reached."""
    reached = Proposal.reached.through.objects.filter(proposal=proposal_id)
    return reached.values_list("group", flat=True)


def is_approver(user: User, proposal: Proposal) -> bool:
    return not user.is_service and bool(_if_reached(user.pk, proposal.pk))


def is_proposer(user: User, proposal: Proposal) -> bool:
    return user.pk == proposal.proposer_id or bool(_if_edited(user.pk, proposal.pk))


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
def _actions_among(ids: Collection[int]) -> QuerySet[Action]:
    return Action.objects.filter(pk__among=ids).only("name")


@prepared
def _with_id(proposal_id: int) -> QuerySet[Proposal]:
    return Proposal.objects.filter(pk=proposal_id).select_related("action", "proposer")


@replanned
def _executions(action_id: int, target_key: str, before: int, but: int) -> QuerySet[Proposal]:
    same = Proposal.objects.filter(action=action_id, target_key=target_key, target_key__gt="")
    others = same.filter(pk__lt=before).exclude(pk=but)
    # A target that answered with an error may have acted all the same.
    ran = others.filter(attempts__gt=0).exclude(result__startswith="Nothing was sent")
    return ran.order_by("-pk")[:EARLIER_LISTED]


@prepared
def _live_undos(proposal_id: int) -> QuerySet[Proposal, int]:
    undos = Proposal.objects.filter(undoes=proposal_id, state__in=LIVE)
    return undos.values_list("pk", flat=True)


@prepared
def _if_reached(user_id: int, proposal_id: int) -> QuerySet[Proposal, tuple[int]]:
    return Proposal.objects.filter(_has_reached(user_id), pk=proposal_id).values_list("pk")


@prepared
def _if_edited(user_id: int, proposal_id: int) -> QuerySet[Proposal, tuple[int]]:
    return Proposal.objects.filter(_edited(user_id), pk=proposal_id).values_list("pk")


@prepared
def _one_unknown(
    user_id: int, supervised: Collection[int], proposal_id: int
) -> QuerySet[Proposal, tuple[int]]:
    return _unknown(user_id, supervised).filter(pk=proposal_id).values_list("pk")


@prepared
def _on_case(user_id: int, queue_ids: Collection[int], case_id: int) -> QuerySet[Proposal]:
    proposals = visible_to(user_id, queue_ids).filter(case=case_id)
    return proposals.select_related("action", "proposer").order_by("-pk")


@prepared
def _one(user_id: int, queue_ids: Collection[int], proposal_id: int) -> QuerySet[Proposal]:
    return visible_to(user_id, queue_ids).filter(pk=proposal_id).select_related(*RELATED)


@prepared
def _nth_before(before: int, *, place: int) -> QuerySet[Proposal, int]:
    earlier = Proposal.objects.filter(pk__lt=before).order_by("-pk")
    return earlier.values_list("pk", flat=True)[place : place + 1]


@prepared
def _between(
    user_id: int,
    queue_ids: Collection[int],
    after: int,
    before: int,
    but: Collection[int],
    *,
    limit: int,
) -> QuerySet[Proposal]:
    proposals = visible_to(user_id, queue_ids).filter(pk__gt=after, pk__lt=before)
    return proposals.exclude(pk__among=but).only(*LISTED).order_by("-pk")[:limit]


@prepared
def _among(user_id: int, queue_ids: Collection[int], ids: Collection[int]) -> QuerySet[Proposal]:
    proposals = visible_to(user_id, queue_ids).filter(pk__among=ids)
    return proposals.only(*LISTED).order_by("-pk")


def _ids_open_to(user: User) -> Iterable[int]:
    """By each way of `visible_to`, with values that let a planner see how few they are."""
    groups = list(user.groups.values_list("pk", flat=True))
    of_queues = Proposal.objects.filter(queue__in=rights.ids_of(user))
    others = (
        Proposal.objects.filter(proposer=user).values_list("pk"),
        Proposal.reached.through.objects.filter(group__in=groups).values_list("proposal"),
        Proposal.editors.through.objects.filter(user=user).values_list("proposal"),
    )
    return of_queues.values_list("pk", flat=True).union(*others, all=True)


@prepared
def _first_waiting(user_id: int, *, limit: int) -> QuerySet[Proposal]:
    return _waiting(user_id).only(*LISTED).order_by("deadline")[:limit]


@prepared
def _first_unknown(user_id: int, queue_ids: Collection[int], *, limit: int) -> QuerySet[Proposal]:
    return _unknown(user_id, queue_ids).only(*LISTED)[:limit]


@prepared
def _awaiting_ids(user_id: int, queue_ids: Collection[int]) -> QuerySet[Proposal, tuple[int]]:
    return _waiting(user_id).values_list("pk").union(_unknown(user_id, queue_ids).values_list("pk"))


def _waiting(user_id: int) -> QuerySet[Proposal]:
    signed = Decision.objects.filter(
        proposal=OuterRef("pk"), digest=OuterRef("digest"), user=user_id
    )
    theirs = _has_reached(user_id), ~_edited(user_id), ~Exists(signed)
    pending = Proposal.objects.filter(*theirs, state=State.PENDING)
    return pending.exclude(proposer=user_id).exclude(case__request__requester=user_id)


def _unknown(user_id: int, supervised: Collection[int]) -> QuerySet[Proposal]:
    mine = Q(queue__among=supervised) | _has_reached(user_id)
    return Proposal.objects.filter(mine, state=State.UNKNOWN)


def _has_reached(user_id: int) -> Q:
    reached = Proposal.reached.through.objects
    return Q(Exists(reached.filter(proposal=OuterRef("pk"), group__user=user_id)))


def _edited(user_id: int) -> Q:
    editors = Proposal.editors.through.objects
    return Q(Exists(editors.filter(proposal=OuterRef("pk"), user=user_id)))

from collections.abc import Collection

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from approvals import selectors as proposals
from common.prepared import replanned
from console.models import Notice
from triage import rights


def of(user: User) -> QuerySet[Notice]:
    """Theirs, less those about what they may no longer see."""
    return _of(user.pk, rights.ids_of(user))


def latest(user: User, most: int) -> list[Notice]:
    return _latest(user.pk, rights.ids_of(user), most=most)


def number_unread(user: User, most: int) -> int:
    return len(_unread(user.pk, rights.ids_of(user), most=most))


def _of(user_id: int, queue_ids: Collection[int]) -> QuerySet[Notice]:
    proposal = proposals.visible_to(user_id, queue_ids).filter(pk=OuterRef("proposal_id"))
    seen = Q(queue_id=None) | Q(queue_id__among=queue_ids) | Q(Exists(proposal))
    return Notice.objects.filter(seen, user=user_id)


@replanned
def _latest(user_id: int, queue_ids: Collection[int], *, most: int) -> QuerySet[Notice]:
    return _of(user_id, queue_ids).order_by("-pk")[:most]


@replanned
def _unread(user_id: int, queue_ids: Collection[int], *, most: int) -> QuerySet[Notice, int]:
    return _of(user_id, queue_ids).filter(is_read=False).values_list("pk", flat=True)[:most]

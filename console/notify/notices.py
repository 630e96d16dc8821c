from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import User
from approvals.selectors import visible_proposals
from console.models import Notice
from triage import rights


def of(user: User) -> QuerySet[Notice]:
    """Theirs, less those about what they may no longer see."""
    proposal = Exists(visible_proposals(user).filter(pk=OuterRef("proposal_id")))
    queues = [queue.pk for queue in rights.queues_of(user)]
    return user.notices.filter(Q(queue_id=None) | Q(queue_id__in=queues) | Q(proposal))

from django.db.models import QuerySet

from accounts.models import User
from common.errors import NotFound
from common.text import storable
from triage import rights
from triage.models import Case, DeadLetter

SEARCH_WORDS = 20


def visible_cases(user: User) -> QuerySet[Case]:
    return Case.objects.filter(queue__in=rights.queues_of(user))


def one(cases: QuerySet[Case], case_id: int) -> Case:
    """A case that the asker may not see is refused in the same words as one that is not there."""
    try:
        return cases.get(pk=case_id)
    except Case.DoesNotExist:
        raise NotFound(f"There is no case {case_id} in your queues.") from None


def search(cases: QuerySet[Case], query: str) -> QuerySet[Case]:
    """Cases with every word of `query` in their titles, entities or descriptions."""
    for word in storable(query).casefold().split()[:SEARCH_WORDS]:
        cases = cases.filter(search_text__contains=word)
    return cases


def dead_letters(user: User) -> QuerySet[DeadLetter]:
    return DeadLetter.objects.filter(source__queue__in=rights.queues_of(user), settled_at=None)

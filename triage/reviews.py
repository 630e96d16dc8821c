"""Has many cases judged again, a batch at a time, so that asking costs the same however many."""

from collections.abc import Callable
from itertools import count

from django.db.models import Q, QuerySet

from common import bulk, clock
from common.prepared import prepared
from common.wake import wake
from triage import lifecycle, neighbours
from triage.models import Case, Review
from triage.vocabulary import State

Of = Review.Of
BATCH = 500
# Each verdict asks for a review of its pattern, and the next verdict waits while a batch is judged.
OF_A_PATTERN = 40
_failures = {True: count(), False: count()}


def ask(of: Review.Of, subject: object = "") -> None:
    """Call it in the transaction that changes what the agents' word on those cases rested on."""
    row = (of.value, str(subject), 0)
    bulk.insert(Review, ["of", "subject", "before"], [row], on_conflict="DO NOTHING")
    # Each verdict asks for its pattern's. The sweep comes soon enough, and the next case first.
    if of != Of.PATTERN:
        wake("agents.triage")


def mark_neighbours() -> bool:
    """Make the next closed cases due, so that they reopen as late even if judging keeps failing."""
    return _advance(
        lambda cases: cases.filter(due_at=None).update(due_at=clock.now()), of_closed=True
    )


def judge_open(judge: Callable[[QuerySet[Case]], None]) -> bool:
    """These are before people already, and marking them first would write each twice."""
    return _advance(lambda cases: judge(cases.order_by("pk")), of_closed=False)


def _advance(work: Callable[[QuerySet[Case]], object], *, of_closed: bool) -> bool:
    if not _first(of_closed=of_closed):
        return False
    try:
        with lifecycle.changing_cases():
            work(_take(_waiting(of_closed)))
    except Exception:
        # The same batch may fail each time. So each failure gives another review a turn alone.
        with lifecycle.changing_cases():
            if waiting := _waiting(of_closed):
                work(_take([waiting[next(_failures[of_closed]) % len(waiting)]]))
        raise
    return True


def _waiting(of_closed: bool) -> list[Review]:
    """First, those that have not begun."""
    return sorted(_reviews(of_closed), key=lambda r: (r.before > 0, -r.before, r.pk))


def _take(waiting: list[Review]) -> QuerySet[Case]:
    taken: set[int] = set()
    for review in waiting[:BATCH]:
        # Newest first, or it would chase a storm's new cases, which were judged as things are.
        rest = _cases(review).filter(source__isnull=False).order_by("-pk")
        rest = rest.filter(pk__lt=review.before) if review.before else rest
        most = min(BATCH, OF_A_PATTERN) if review.of == Of.PATTERN else BATCH
        taken.update(ids := list(rest.values_list("pk", flat=True)[:most]))
        if len(ids) < most:
            review.delete()
        else:
            Review.objects.filter(pk=review.pk).update(before=ids[-1])
        if len(taken) >= most:
            break
    return Case.objects.filter(pk__among=taken)


def _reviews(of_closed: bool) -> QuerySet[Review]:
    kind = Q(of=Of.NEIGHBOURS)
    return Review.objects.filter(kind if of_closed else ~kind)


@prepared
def _first(*, of_closed: bool) -> QuerySet[Review, int]:
    return _reviews(of_closed).values_list("pk", flat=True)[:1]


def _cases(review: Review) -> QuerySet[Case]:
    if review.of == Of.NEIGHBOURS:
        return neighbours.learned_closes_near(Case.objects.get(pk=int(review.subject)))
    if review.of == Of.PATTERN:
        return lifecycle.waiting().filter(pattern=review.subject, claimed_by=None)
    before_people = Case.objects.filter(state=State.OPEN)
    return before_people.filter(queue=int(review.subject)) if review.subject else before_people

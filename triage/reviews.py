"""Has many cases judged again, a batch at a time, so that asking costs the same however many."""

from django.db.models import QuerySet

from common import bulk
from common.prepared import prepared
from common.wake import wake
from triage import lifecycle, neighbours
from triage.models import Case, Review
from triage.vocabulary import State

Of = Review.Of
BATCH = 500
# Each verdict asks for a review of its pattern, and the next verdict waits while a batch is judged.
OF_A_PATTERN = 40


def ask(of: Review.Of, subject: object = "") -> None:
    """Call it in the transaction that changes what the agents' word on those cases rested on."""
    row = (of.value, str(subject), 0)
    bulk.insert(Review, ["of", "subject", "before"], [row], on_conflict="DO NOTHING")
    # Each verdict asks for its pattern's. The sweep comes soon enough, and the next case first.
    if of != Of.PATTERN:
        wake("agents.triage")


def are_waiting() -> bool:
    return bool(_first())


def take_batch() -> QuerySet[Case]:
    """The next cases of the reviews. Judge them in the same `changing_cases()`."""
    # What may have been missed comes first, and then those that have not begun.
    waiting = sorted(
        Review.objects.all(), key=lambda r: (r.of != Of.NEIGHBOURS, r.before > 0, -r.before, r.pk)
    )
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
    return Case.objects.filter(pk__among=taken).order_by("state", "pk")


@prepared
def _first() -> QuerySet[Review, int]:
    return Review.objects.values_list("pk", flat=True)[:1]


def _cases(review: Review) -> QuerySet[Case]:
    if review.of == Of.NEIGHBOURS:
        return neighbours.learned_closes_near(Case.objects.get(pk=int(review.subject)))
    if review.of == Of.PATTERN:
        return lifecycle.waiting().filter(pattern=review.subject, claimed_by=None)
    before_people = Case.objects.filter(state=State.OPEN)
    return before_people.filter(queue=int(review.subject)) if review.subject else before_people

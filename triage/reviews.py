"""Has many cases judged again, a batch at a time, so that asking costs the same however many."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import partial
from itertools import batched, count

from django.db.models import F, Q, QuerySet

from common import bulk, clock
from common.prepared import prepared
from common.wake import wake
from triage import gate, lifecycle, neighbours
from triage.models import Case, Review
from triage.vocabulary import Guard, State

Of = Review.Of
BATCH = 500
# People's verdicts wait while so many are judged.
AT_ONCE = 20
# These run all the while that people give verdicts, and share the cores with them.
BATCH_OF_A_PATTERN = 40
PROGRESS = ["before", "asks_covered", "waits_since"]
ASKED_AGAIN = '("of", subject) DO UPDATE SET asks = triage_review.asks + 1'
OF_OPEN_CASES = (Of.DESK, Of.QUEUE, Of.PATTERN)
Kinds = tuple[Review.Of, ...]
Choose = Callable[[QuerySet[Case]], Sequence[int]]
Work = Callable[[QuerySet[Case]], None]
_failures: dict[Kinds, Iterator[int]] = defaultdict(count)


def ask(of: Review.Of, *subjects: object) -> None:
    """Call it in the transaction that changes what the agents' word on those cases rested on.

    No subject may come twice. That of the desk is "".
    """
    rows = [(of.value, str(subject), 1, 0, 0, clock.now()) for subject in subjects]
    bulk.insert(Review, ["of", "subject", "asks", *PROGRESS], rows, on_conflict=ASKED_AGAIN)
    # Each verdict asks for its pattern's. The sweep comes soon enough, and the next case first.
    if rows and of != Of.PATTERN:
        wake("agents.triage")


def reopen_near_misses() -> bool:
    return _advance(partial(_in_parts, _all, Q(closer__gt=""), _reopen), (Of.MISS,))


def end_late_misses(late: datetime) -> None:
    """It needs no agent, so it works while the judging is stuck."""
    if _reviews((Of.MISS,)).filter(waits_since__lt=late).exists():
        while reopen_near_misses():
            pass


def mark_neighbours() -> bool:
    """Make the next closed cases due, so that they reopen as late even if judging keeps failing."""

    def mark(cases: QuerySet[Case]) -> None:
        cases.update(due_at=clock.now())

    return _advance(partial(_in_parts, _all, Q(closer__gt="", due_at=None), mark), (Of.NEIGHBOURS,))


def catch_up_on_closed() -> None:
    """Reopen, or make due, every closed case that a waiting review would."""
    while reopen_near_misses() or mark_neighbours():
        pass


def judge_open(changing: Choose, judge: Work) -> bool:
    """Most would stay as they are, and `changing` names the others."""
    return _advance(partial(_in_parts, changing, Q(closed_at=None), judge), OF_OPEN_CASES)


class Turn:
    """The next batch of cases, from the first of the reviews. They move on only when it ends."""

    def __init__(self, waiting: Sequence[Review]) -> None:
        self._progress: dict[int, tuple[int, int]] = {}
        taken: set[int] = set()
        for review in waiting:
            most = min(BATCH, BATCH_OF_A_PATTERN) if review.of == Of.PATTERN else BATCH
            taken.update(ids := list(_rest(review).values_list("pk", flat=True)[:most]))
            covered = review.asks_covered if review.before else review.asks
            self._progress[review.pk] = (ids[-1] if len(ids) == most else 0, covered)
            if len(taken) >= most:
                break
        self.cases = Case.objects.filter(pk__among=taken).order_by("pk")

    def end(self) -> None:
        rows = ((*progress, clock.now(), pk) for pk, progress in self._progress.items())
        bulk.update(Review, PROGRESS, rows)
        Review.objects.filter(pk__among=self._progress, before=0, asks=F("asks_covered")).delete()


def _in_parts(choose: Choose, still: Q, work: Work, waiting: Sequence[Review]) -> None:
    """Nobody waits while it chooses, so people may have answered some by the time of the work."""
    turn = Turn(waiting)
    for ids in batched(choose(turn.cases), AT_ONCE, strict=False):
        with lifecycle.changing_cases():
            work(Case.objects.filter(still, pk__among=ids).order_by("pk"))
    with lifecycle.changing_cases():
        turn.end()


def _all(cases: QuerySet[Case]) -> list[int]:
    return list(cases.values_list("pk", flat=True))


def _reopen(cases: Iterable[Case]) -> None:
    gate.give_up_on(cases, Guard.NEAR_MISS)


def _advance(work: Callable[[Sequence[Review]], None], kinds: Kinds) -> bool:
    if not (waiting := _waiting(kinds=kinds, most=BATCH)):
        return False
    try:
        work(waiting)
    except Exception:
        # The same batch may fail each time. So each failure gives another review a turn alone.
        if waiting := list(_reviews(kinds)):
            work([waiting[next(_failures[kinds]) % len(waiting)]])
        raise
    return True


def _reviews(kinds: Kinds) -> QuerySet[Review]:
    return Review.objects.filter(of__in=list(map(str, kinds))).order_by("waits_since", "pk")


@prepared
def _waiting(*, kinds: Kinds, most: int) -> QuerySet[Review]:
    return _reviews(kinds)[:most]


def _rest(review: Review) -> QuerySet[Case]:
    if review.of == Of.MISS:
        # They leave this list as they reopen. Asked for in order, a planner may read every case.
        return neighbours.closed_near_miss(review.subject)
    # Newest first, or it would chase a storm's new cases, which were judged as things are.
    rest = _cases(review).filter(source__isnull=False).order_by("-pk")
    return rest.filter(pk__lt=review.before) if review.before else rest


def _cases(review: Review) -> QuerySet[Case]:
    if review.of == Of.NEIGHBOURS:
        return neighbours.learned_closes_near(Case.objects.get(pk=int(review.subject)))
    if review.of == Of.PATTERN:
        return lifecycle.waiting().filter(pattern=review.subject, claimed_by=None)
    before_people = Case.objects.filter(state=State.OPEN)
    return before_people.filter(queue=int(review.subject)) if review.subject else before_people

"""What waits for each worker. The cost follows the backlog, not the size of the desk."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Model, OuterRef, Q, QuerySet, Subquery

from agents.models import Run
from approvals.models import Proposal
from common import clock
from common.models import Lane
from console.models import Delivery
from console.notify.heartbeat import STALLED_AFTER
from trail.models import Entry, News, Unsealed
from triage import grouping, reviews
from triage.models import Case, Lookup, Request, Review

# Counting on past this would tell nobody anything more.
MOST_COUNTED = 100_000


@dataclass(frozen=True)
class Stage:
    name: str
    lane: Lane
    waiting: int
    lag_seconds: float


# These also wait for a receiver, a tool or their turn, so their lag does not blame the worker.
PACED = {"deliveries", "lookups", "reviews", "runs"}


def stages() -> list[Stage]:
    of_open = Q(of__in=reviews.OF_OPEN_CASES)
    return [
        _in_line("grouping", Lane.TRIAGE, grouping.ungrouped(), "received_at"),
        _timed("judging", Lane.TRIAGE, Case.objects.all(), "due_at"),
        _timed("reopening", Lane.TRIAGE, Review.objects.exclude(of_open), "waits_since"),
        _timed("reviews", Lane.TRIAGE, Review.objects.filter(of_open), "waits_since"),
        _timed("case_deadlines", Lane.TRIAGE, Case.objects.all(), "wake_at"),
        _timed("proposal_deadlines", Lane.TRIAGE, Proposal.objects.all(), "deadline"),
        _in_line("sealing", Lane.TRIAGE, Unsealed.objects.all(), _of(Entry, "at")),
        _timed("executing", Lane.OUTBOUND, Proposal.objects.all(), "run_at"),
        _in_line(
            "routing",
            Lane.OUTBOUND,
            Request.objects.filter(routed_at=None),
            _of(Case, "started_at"),
        ),
        _in_line("news", Lane.OUTBOUND, News.objects.all(), _of(Entry, "at")),
        _timed("deliveries", Lane.OUTBOUND, Delivery.objects.all(), "due_at"),
        _timed("lookups", Lane.OUTBOUND, Lookup.objects.all(), "due_at"),
        _timed("runs", Lane.MODEL, Run.objects.all(), "due_at"),
    ]


def stalled(among: list[Stage]) -> list[Stage]:
    """A worker can beat on one thread while the others hang, so it is judged by its work."""
    limit = STALLED_AFTER.total_seconds()
    return [stage for stage in among if stage.name not in PACED and stage.lag_seconds > limit]


def _of(parent: type[Model], field: str) -> Subquery:
    """Not a join: SQLite takes an empty table for a large one, and would walk its parent."""
    return Subquery(parent._default_manager.filter(pk=OuterRef("pk")).values(field))


def _timed(name: str, lane: Lane, rows: QuerySet[Any], due: str) -> Stage:
    return _in_line(name, lane, rows.filter(**{f"{due}__lte": clock.now()}), due, order=due)


def _in_line(
    name: str, lane: Lane, rows: QuerySet[Any], since: str | Subquery, order: str = "pk"
) -> Stage:
    oldest = rows.order_by(order).values_list(since, flat=True).first()
    if oldest is None:
        return Stage(name, lane, 0, 0)
    lag = max(0, (clock.now() - oldest).total_seconds())
    return Stage(name, lane, rows.values("pk")[:MOST_COUNTED].count(), lag)

"""Moves stored alerts through grouping, the agents and the gate. Any process may run it."""

import logging
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from agents import coordinator
from common import clock
from common.prepared import prepared, replanned
from triage import grouping, lifecycle, requests, reviews
from triage.models import Alert, Case
from triage.vocabulary import Guard, State

logger = logging.getLogger(__name__)

# As many as one batch of alerts can touch, so that judging keeps pace with grouping.
BATCH = grouping.BATCH
# The agents take milliseconds. A case that has waited this long is stuck, and a person is surer.
LATE_AFTER = timedelta(seconds=60)
LEFT_OVER_AFTER = timedelta(seconds=0.5)


def step() -> bool:
    """Do one batch of each stage, and say whether there was anything to do."""
    try:
        grouped = grouping.group_batch(coordinator.judge)
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("A batch could not be grouped and judged in one go.")
        grouped = grouping.group_batch()
    return bool(grouped + reviews.mark_neighbours() + _judge_due() + reviews.judge_open(_judge))


def is_behind() -> bool:
    """Whether half a batch is already waiting, or an alert was left over from an earlier one."""
    is_left_over = any(clock.now() - at > LEFT_OVER_AFTER for at in _received(place=0))
    return is_left_over or bool(_received(place=BATCH // 2) or _due_id(place=BATCH // 2))


def drain() -> None:
    while step():
        pass


def judge_expired() -> None:
    """Hand back to the agents the closes whose time has run out."""
    expired = Case.objects.filter(rejudge_at__lte=clock.now(), due_at=None)
    if expired.exists():
        lifecycle.judge_again(expired)


def release_late() -> None:
    """Put before people whatever the agents should have judged by now."""
    requests.release_unrouted(clock.now() - LATE_AFTER)
    late = _due().filter(state__in=[State.NEW, State.CLOSED], due_at__lt=clock.now() - LATE_AFTER)
    while late.exists():
        with lifecycle.changing_cases():
            coordinator.give_up_on(list(late[:BATCH]), Guard.LATE)


def _due() -> QuerySet[Case]:
    # "closed" and "new" sort before "open": cases that nobody can see yet come first.
    return Case.objects.filter(due_at__isnull=False).order_by("state", "due_at", "pk")


@replanned
def _received(*, place: int) -> QuerySet[Alert, datetime]:
    waiting = grouping.ungrouped().order_by("pk")
    return waiting.values_list("received_at", flat=True)[place : place + 1]


@prepared
def _due_id(*, place: int) -> QuerySet[Case, int]:
    """Asked in no order, a planner may take a due case for common, and read all to find none."""
    return _due().values_list("pk", flat=True)[place : place + 1]


def _judge_due() -> bool:
    if not _due_id(place=0):
        return False
    with lifecycle.changing_cases():
        _judge(_due()[:BATCH])
    return True


def _judge(batch: QuerySet[Case]) -> None:
    if not (cases := list(batch)):
        return
    try:
        with transaction.atomic():
            coordinator.judge(cases)
    except InterfaceError, OperationalError:
        raise
    except Exception:
        # Left as it is, the same batch would fail again and hold up every case behind it.
        logger.exception("A batch of cases could not be judged.")
        coordinator.give_up_on(list(batch.all()), Guard.INCOMPLETE)

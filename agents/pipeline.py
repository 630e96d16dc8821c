"""Moves stored alerts through grouping, the agents and the gate. Any process may run it."""

import logging
from collections.abc import Callable
from contextlib import ExitStack
from datetime import datetime, timedelta
from functools import partial

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import QuerySet

from agents import coordinator
from common import clock
from common.prepared import prepared, replanned
from triage import gate, grouping, lifecycle, requests, reviews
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
    review = partial(reviews.judge_open, _changing, _judge)
    return in_turn(_group, reviews.reopen_near_misses, reviews.mark_neighbours, _judge_due, review)


def in_turn(*stages: Callable[[], object]) -> bool:
    """One that fails holds up no other: its error is raised when all have had their turn."""
    done = []
    with ExitStack() as turns:
        for stage in reversed(stages):
            turns.callback(lambda run: done.append(run()), stage)
    return any(done)


def is_behind() -> bool:
    """Whether half a batch is already waiting, or an alert was left over from an earlier one."""
    half = BATCH // 2
    return _has_waited(LEFT_OVER_AFTER) or bool(_received(place=half) or _due_id(place=half))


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
    late = clock.now() - LATE_AFTER
    unrouted = partial(requests.release_unrouted, late)
    in_turn(unrouted, _release_unjudged, partial(reviews.end_late_misses, late))


def _release_unjudged() -> None:
    late = _due().filter(state__in=[State.NEW, State.CLOSED], due_at__lt=clock.now() - LATE_AFTER)
    while late.exists():
        with lifecycle.changing_cases():
            gate.give_up_on(list(late[:BATCH]), Guard.LATE)


def _group() -> int:
    try:
        return grouping.group_batch(coordinator.judge)
    except Exception as error:
        # Trouble with the database usually passes. Where it lasts, it may lie with the judging.
        if isinstance(error, InterfaceError | OperationalError) and not _has_waited(LATE_AFTER):
            raise
        logger.exception("A batch could not be grouped and judged in one go.")
        return grouping.group_batch()


def _has_waited(time: timedelta) -> bool:
    return any(clock.now() - at > time for at in _received(place=0))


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
    return _due().order_by("state", "due_at").values_list("pk", flat=True)[place : place + 1]


def _judge_due() -> bool:
    if not _due_id(place=0):
        return False
    with lifecycle.changing_cases():
        _judge(_due()[:BATCH])
    return True


def _changing(batch: QuerySet[Case]) -> list[int]:
    cases = list(batch)
    try:
        return coordinator.changing(cases) if cases else []
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("A batch of cases could not be looked over, so all of it is judged.")
        return [case.pk for case in cases]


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
        gate.give_up_on(list(batch.all()), Guard.INCOMPLETE)

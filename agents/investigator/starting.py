"""Starts investigations: most important case first, and only as fast as they can be worked."""

import logging
from collections.abc import Callable, Collection, Mapping
from itertools import takewhile
from threading import Lock

from django.db import InterfaceError, OperationalError, transaction
from django.db.models import Exists, F, OuterRef, QuerySet, prefetch_related_objects

from accounts.models import User
from agents.investigator import closer, proposing, triggers
from agents.models import Run, RunState, Step
from agents.models.runs import under_way
from agents.runbooks import search
from agents.runtime import budgets, runs, team, transcript
from agents.runtime.role import Role
from agents.second_opinion import agent as second_opinion
from agents.tools import builtin
from common.prepared import prepared, replanned
from triage import context, lifecycle
from triage.models import Case, Queue
from triage.vocabulary import Criticality, Severity

logger = logging.getLogger(__name__)

# A case is not given a run until one of these is free, so a more important one can still overtake.
AT_ONCE = 6
LOOKED_AT = 50
# A case that keeps changing must not spend the day's budget alone.
UNASKED_RUNS_A_CASE = 4
# So many entities, or neighbours, are more than one context follows well.
MANY_ENTITIES, MANY_NEIGHBOURS = 6, 8
# Specialists for one, two and three signs that a case is hard or critical.
HELPERS = (0, 3, 6, team.MOST_HELPERS)
# A worker's threads would all look at the same cases.
_looking = Lock()


def start_next(cast: Mapping[str, Role]) -> bool:
    """Says whether any case was looked at. Triggers are first tried outside the lock."""
    with _looking:
        if _all_are_at_work():
            return False
        queue_ids = [queue.pk for queue in budgets.with_budget_left(_with_a_model())]
        if not (seen := _with_related(_next_changed(queue_ids))):
            return False
        passed = takewhile(lambda case: not _tried(triggers.wakes, case, case.queue), seen)
        turned_down = {(case.pk, case.version, case.changes) for case in passed}
        ids, done = [case.pk for case in seen[: len(turned_down) + 1]], []
        with lifecycle.changing_cases():
            if _all_are_at_work():
                return False
            for case in _with_related(_still_changed(queue_ids, ids)):
                done.append(case.pk)
                is_settled = (case.pk, case.version, case.changes) in turned_down
                if not is_settled and _tried(_start, case, cast):
                    break
            Case.objects.filter(pk__among=done).update(changes=0)
    return True


def changed(queue_ids: Collection[int]) -> QuerySet[Case]:
    """One that changes during its run keeps the change for afterwards."""
    # Given the bare column, SQLite reads every case that the queues ever had.
    cases = Case.objects.alias(unindexed_queue=F("queue_id") + 0)
    cases = cases.filter(changes__gt=0, unindexed_queue__among=queue_ids)
    has_run = Exists(unfinished().filter(case=OuterRef("pk")))
    return cases.exclude(has_run).order_by("-priority", "pk")


def unfinished() -> QuerySet[Run]:
    return under_way().filter(agent__in=closer.NAMES, is_trial=False)


def investigate(
    case: Case,
    cast: Mapping[str, Role],
    *,
    asker: User | None = None,
    is_trial: bool = False,
    lead: bool | None = None,
) -> Run:
    """Unless `lead` says, the case decides whether it gets one. Call it in `changing_cases()`."""
    signs = _signs_of_weight(case)
    helpers = HELPERS[signs if lead is None else lead * max(1, signs)]
    return runs.start(
        cast["lead" if helpers else "investigator"],
        opening(case, is_trial=is_trial),
        queue=case.queue,
        case=case,
        asker=asker,
        is_trial=is_trial,
        priority=case.priority + (runs.SOMEONE_WAITS if asker else 0),
        most_helpers=helpers,
        memo=closer.gist(case),
    )


def opening(case: Case, *, is_trial: bool) -> list[Step]:
    """What code can collect for nothing is not left for the model to ask for."""
    steps = [transcript.given("case", builtin.brief(case, hide_verdict=is_trial))]
    if hit := search.for_case(case):
        steps.append(transcript.given("search_runbooks", [hit.for_a_model()]))
    if actions := proposing.actions_in(case):
        steps.append(transcript.given("actions", actions))
    return [*steps, transcript.told("Investigate this case.")]


def _all_are_at_work() -> bool:
    return len(_at_work()) >= AT_ONCE


@replanned
def _at_work() -> QuerySet[Run, int]:
    working = under_way().filter(state=RunState.WORKING.value, parent=None, is_trial=False)
    return working.values_list("pk", flat=True)


@prepared
def _with_a_model() -> QuerySet[Queue]:
    return Queue.objects.filter(uses_model=True)


@replanned
def _next_changed(queue_ids: Collection[int]) -> QuerySet[Case]:
    return changed(queue_ids)[:LOOKED_AT]


@replanned
def _still_changed(queue_ids: Collection[int], case_ids: Collection[int]) -> QuerySet[Case]:
    return changed(queue_ids).filter(pk__among=case_ids)


def _with_related(cases: list[Case]) -> list[Case]:
    prefetch_related_objects(cases, "queue", "source")
    return cases


def _tried[More](job: Callable[[Case, More], object], case: Case, more: More) -> object:
    """A case on which `job` fails would otherwise stay first in line for ever."""
    try:
        return job(case, more)
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("%s cannot be investigated, and stays with people.", case)
        return None


@transaction.atomic
def _start(case: Case, cast: Mapping[str, Role]) -> Run | None:
    unasked = case.runs.filter(asker=None, parent=None, is_trial=False)
    if not triggers.wakes(case, case.queue) or unasked.count() >= UNASKED_RUNS_A_CASE:
        return None
    if not second_opinion.is_for(case):
        return investigate(case, cast)
    role = cast[second_opinion.ROLE.name]
    return second_opinion.start(case, role) if second_opinion.is_needed(case) else None


def _signs_of_weight(case: Case) -> int:
    is_wide = (
        len(case.entities) >= MANY_ENTITIES
        or len(context.related([case])[case.pk]) >= MANY_NEIGHBOURS
    )
    # Width alone is common in any busy hour, and is not worth a strong model.
    is_hard = is_wide and case.severity >= Severity.HIGH
    on_crown_jewels = case.criticality == Criticality.CRITICAL and case.severity >= Severity.MEDIUM
    return (case.severity == Severity.CRITICAL) + on_crown_jewels + is_hard

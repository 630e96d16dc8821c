"""Starts investigations: most important case first, and only as fast as they can be worked."""

import logging
from collections.abc import Callable, Collection, Mapping
from functools import partial
from operator import attrgetter
from threading import Lock

from django.db import InterfaceError, OperationalError
from django.db.models import Exists, F, OuterRef, QuerySet

from accounts.models import User
from agents import roles
from agents.investigator import closer, proposing, triggers
from agents.models import Run, RunState, Step
from agents.models.runs import under_way
from agents.runbooks import search
from agents.runtime import budgets, model, runs, team, transcript
from agents.runtime.role import Role
from agents.second_opinion import agent as second_opinion
from agents.tools import builtin
from common import bulk
from common.locks import shielded
from common.prepared import prepared, replanned
from triage import context, lifecycle
from triage.models import Case, Queue
from triage.vocabulary import Criticality, Severity

logger = logging.getLogger(__name__)

# A case is not given a run until one of these is free, so a more important one can still overtake.
AT_ONCE = 6
LOOKED_AT = 50
IN_TURN = ("-priority", "pk")
# A case that keeps changing must not spend the day's budget alone.
UNASKED_RUNS_A_CASE = 4
# So many entities, or neighbours, are more than one context follows well.
MANY_ENTITIES, MANY_NEIGHBOURS = 6, 8
# Specialists for one, two and three signs that a case is hard or critical.
HELPERS = (0, 3, 6, team.MOST_HELPERS)
# A worker's threads would all look at the same cases.
_looking = Lock()
_facts = attrgetter("queue.investigate_when", *(f.attname for f in Case._meta.concrete_fields))
# Stores a run whose opening is ready. Call it in `changing_cases()`.
type Plan = Callable[[], Run]


def start_next() -> bool:
    """Says whether any case was looked at. The lock is taken only once a plan is ready."""
    with _looking:
        if _all_are_at_work() or not (seen := _first_in_line()) or model.pause():
            return False
        cast = roles.cast()
        plans: dict[int, tuple[Case, Plan | None]] = {}
        for case in seen:
            plans[case.pk] = case, (plan := _tried(case, partial(_plan, case, cast)))
            if plan:
                break
        with lifecycle.changing_cases():
            done = []
            for case in _still_changed({case.queue_id for case in seen}, plans):
                before, plan = plans[case.pk]
                if _facts(case) != _facts(before):
                    plan = _tried(case, partial(_plan, case, cast))
                if plan and _all_are_at_work():
                    break
                done.append((0, case.pk))
                if plan and _tried(case, plan):
                    break
            bulk.update(Case, ["changes"], done)
    return True


def changed(queue_ids: Collection[int]) -> QuerySet[Case]:
    """One that changes during its run keeps the change for afterwards."""
    # Given the bare column, SQLite reads every case that the queues ever had.
    cases = Case.objects.alias(unindexed_queue=F("queue_id") + 0)
    cases = cases.filter(changes__gt=0, unindexed_queue__among=queue_ids)
    has_run = Exists(unfinished().filter(case=OuterRef("pk")))
    return cases.exclude(has_run).order_by(*IN_TURN)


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
    return _investigation(case, cast, asker=asker, is_trial=is_trial, lead=lead)()


def _investigation(
    case: Case,
    cast: Mapping[str, Role],
    *,
    asker: User | None = None,
    is_trial: bool = False,
    lead: bool | None = None,
) -> Plan:
    signs = _signs_of_weight(case)
    helpers = HELPERS[signs if lead is None else lead * max(1, signs)]
    return partial(
        runs.start,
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


def _first_in_line() -> list[Case]:
    """Of the queues with budget left. Most sweeps find no case, and need not read the budgets."""
    queues = _with_a_model()
    seen = _next_changed([queue.pk for queue in queues])
    if seen and (funded := budgets.with_budget_left(queues)) != queues:
        return _next_changed([queue.pk for queue in funded])
    return seen


@replanned
def _next_changed(queue_ids: Collection[int]) -> QuerySet[Case]:
    first = Case.objects.filter(pk__in=changed(queue_ids)[:LOOKED_AT])
    return first.select_related("queue", "source").order_by(*IN_TURN)


@replanned
def _still_changed(queue_ids: Collection[int], case_ids: Collection[int]) -> QuerySet[Case]:
    return changed(queue_ids).filter(pk__among=case_ids).select_related("queue", "source")


@replanned
def _unasked(case_id: int) -> QuerySet[Run, int]:
    unasked = Run.objects.filter(case=case_id, asker=None, parent=None, is_trial=False)
    return unasked.values_list("pk", flat=True)


def _tried[Made](case: Case, job: Callable[[], Made]) -> Made | None:
    """A case on which `job` fails would otherwise stay first in line for ever."""
    try:
        with shielded():
            return job()
    except InterfaceError, OperationalError:
        raise
    except Exception:
        logger.exception("%s cannot be investigated, and stays with people.", case)
        return None


def _plan(case: Case, cast: Mapping[str, Role]) -> Plan | None:
    if not triggers.wakes(case, case.queue) or len(_unasked(case.pk)) >= UNASKED_RUNS_A_CASE:
        return None
    if not second_opinion.is_for(case):
        return _investigation(case, cast)
    role = cast[second_opinion.ROLE.name]
    return partial(second_opinion.start, case, role) if second_opinion.is_needed(case) else None


def _signs_of_weight(case: Case) -> int:
    is_wide = (
        len(case.entities) >= MANY_ENTITIES
        or len(context.related([case])[case.pk]) >= MANY_NEIGHBOURS
    )
    # Width alone is common in any busy hour, and is not worth a strong model.
    is_hard = is_wide and case.severity >= Severity.HIGH
    on_crown_jewels = case.criticality == Criticality.CRITICAL and case.severity >= Severity.MEDIUM
    return (case.severity == Severity.CRITICAL) + on_crown_jewels + is_hard

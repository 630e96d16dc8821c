from collections.abc import Iterator
from contextlib import contextmanager
from heapq import nlargest
from itertools import chain

from django.db.models import QuerySet
from django.utils.translation import gettext, pgettext

from accounts.models import User, users_by_id
from accounts.services import require_person
from common.errors import Conflict, Invalid, NotFound
from common.prepared import LAST_ID, prepared
from triage import lifecycle, rights
from triage.models import Case, DeadLetter
from triage.vocabulary import State

# The longest page of the API, and one more.
NEWEST = 201


def visible_cases(user: User) -> QuerySet[Case]:
    if user.sees_whole_desk:
        return Case.objects.all()
    return Case.objects.filter(queue__in=rights.queues_of(user))


def newest_ids(user: User, state: State | None, before: int) -> list[int]:
    """The last `NEWEST` in their queues, of one state or any.

    Each queue is walked alone. Asked for several, a planner may sort all that they hold, or go
    through the whole desk to find the few.
    """
    states = (state,) if state else tuple(State)
    found = (_newest_ids(queue_id, before, states=states) for queue_id in rights.ids_of(user))
    return nlargest(NEWEST, set(chain(*found)))


@prepared
def _newest_ids(queue_id: int, before: int, *, states: tuple[State, ...]) -> QuerySet[Case, int]:
    """In one statement, so that a case which changes its state meanwhile is found once."""
    here = Case.objects.filter(queue=queue_id, pk__lt=before).order_by("-pk")
    first, *others = (
        Case.objects.filter(pk__in=here.filter(state=state.value)[:NEWEST]).values_list(
            "pk", flat=True
        )
        for state in states
    )
    return first.union(*others)


def with_owners(cases: list[Case]) -> list[Case]:
    """In one more query. Given a join, a planner may read every case of a desk that has grown."""
    owners = users_by_id(case.claimed_by_id for case in cases)
    for case in cases:
        if case.claimed_by_id:
            case.claimed_by = owners[case.claimed_by_id]
    return cases


def one(user: User, case_id: int) -> Case:
    """A case that the asker may not see is refused in the same words as one that is not there."""
    for case in _with_id(case_id) if 0 < case_id <= LAST_ID else ():
        if rights.sees(user, case.queue_id):
            return case
    raise NotFound(gettext("There is no case {case_id} in your queues.").format(case_id=case_id))


def by_id(case_id: int) -> Case:
    """For a case that is known to be there, with no check of rights."""
    (case,) = _with_id(case_id)
    return case


@prepared
def _with_id(case_id: int) -> QuerySet[Case]:
    return Case.objects.filter(pk=case_id).select_related("queue", "source", "claimed_by")


@contextmanager
def changing(case_id: int, actor: User) -> Iterator[Case]:
    """A case that this person is about to change, read afresh inside `changing_cases()`."""
    require_person(actor)
    with lifecycle.changing_cases():
        case = one(actor, case_id)
        rights.require_worker(actor, case.queue_id)
        yield case


@contextmanager
def answering(case_id: int, actor: User) -> Iterator[Case]:
    """The same, for what is done to a merged case only through its lead."""
    with changing(case_id, actor) as case:
        if case.lead_id:
            raise Conflict(
                gettext(
                    "Case {id} is merged into case {lead_id}. Answer that, or split this one off."
                ).format(id=case.pk, lead_id=case.lead_id)
            )
        yield case


def require_open(case: Case) -> None:
    if case.is_closed:
        # The reason for an automatic close may be one that the asker has yet to audit.
        if case.closer:
            raise Conflict(
                gettext("Case {id} is closed. It closed automatically.").format(id=case.pk)
            )
        raise Conflict(
            gettext("Case {id} is closed. {reason}").format(id=case.pk, reason=case.reason)
        )


def is_stale(case: Case, version: int | None) -> bool:
    return version is not None and version < case.answered_version


def require_current(case: Case, actor: User, version: int | None) -> None:
    if version is not None and not 1 <= version <= case.version:
        raise Invalid(f"version: this case has had versions 1 to {case.version}, not {version}.")
    if is_stale(case, version):
        said = [gettext("Someone answered this case after you opened it.")]
        if case.verdict:
            verdict = pgettext("word", case.verdict)
            said += [
                gettext("{verdict_by} called it {verdict}.").format(
                    verdict_by=case.verdict_by, verdict=verdict
                )
            ]
        said += [gettext("It is now closed.") if case.is_closed else gettext("It is now open.")]
        raise Conflict(" ".join(said))
    if version and version < case.claimed_version and case.claimed_by_id not in (None, actor.pk):
        raise Conflict(
            gettext("{claimed_by} claimed this case after you opened it. Open it again.").format(
                claimed_by=case.claimed_by
            )
        )


def dead_letters(user: User) -> QuerySet[DeadLetter]:
    return DeadLetter.objects.filter(source__queue__in=rights.queues_of(user), settled_at=None)

"""Who checks which automatic close, and what their answer does."""

from collections.abc import Collection
from datetime import datetime

from django.db.models import QuerySet

from accounts.models import User
from common import clock
from common.prepared import prepared, replanned
from trail import services as trail
from trail.events import Event
from triage import autonomy, lifecycle, rights
from triage.models import Audit, Case, Rule
from triage.models.cases import IS_TAKEN_BACK
from triage.vocabulary import Verdict

WITHHELD = "Withheld until you have answered its audit."
IN_TURN = ("ready_at", "pk")
IN_A_ROW = "drawn_at ready_at case__title case__severity case__entities".split()


def waiting_for(user: User) -> QuerySet[Audit]:
    """Those that are `user`'s to answer. One whose case a person reopened awaits their verdict."""
    return _waiting(*_remit(user), clock.now())


def next_for(user: User, most: int) -> list[Audit]:
    """The first of `waiting_for`, with enough of each case to name it."""
    ids = _waiting_ids(*_remit(user), clock.now(), most=most)
    return _in_rows(ids) if ids else []


def awaits(audit: Audit, user: User) -> bool:
    return bool(_if_waiting(audit.pk, *_remit(user), clock.now()))


def number_for(user: User, most: int) -> int:
    return len(_waiting_ids(*_remit(user), clock.now(), most=most))


def blinds(user: User, case: Case) -> bool:
    """Whether `user` has yet to audit the case, and so must not be told why it closed."""
    return bool(case.sampled_closer and unanswered(user, [case.pk]))


def unanswered(user: User, case_ids: Collection[int]) -> set[int]:
    """Those of the cases that `user` has yet to audit."""
    if not (case_ids and rights.supervised_by(user)):
        return set()
    return set(_unanswered(case_ids, *_remit(user)))


def owed_by(user: User) -> QuerySet[Audit]:
    """Those that keep `user` from being told why their cases closed."""
    return _owed(*_remit(user))


def answer(case: Case, *, actor: User) -> list[trail.Draft]:
    """A verdict answers the case's audits, wherever it was given.

    `real` is taken from anyone. An all-clear counts only from someone who may audit the case.
    """
    if not case.sampled_closer:
        return []
    audits = (Audit.objects if case.verdict == Verdict.REAL else _theirs(actor)).filter(case=case)
    if case.verdict != Verdict.REAL:
        # A `real` that has been taken back leaves its audit to be answered.
        case.audits.filter(verdict=Verdict.REAL).update(
            verdict="", answered_by=None, answered_at=None
        )
    if case.verdict != Verdict.REAL and audits.filter(answered_at=None).exists():
        autonomy.credit(case)
    if not audits.update(verdict=case.verdict, answered_by=actor, answered_at=clock.now()):
        return []
    return [lifecycle.entry(Event.AUDIT_ANSWERED, case, actor=actor, verdict=case.verdict)]


def take_back(case: Case) -> None:
    """Its verdict is being undone, so an audit that this answered waits again."""
    if not case.closings:
        return
    answered = case.audits.filter(answered_at__gte=case.verdict_at or clock.now())
    was_audit = answered.update(verdict="", answered_by=None, answered_at=None)
    if was_audit and case.verdict != Verdict.REAL:
        autonomy.credit(case, -1)


def _theirs(user: User) -> QuerySet[Audit]:
    queue_ids, own = _remit(user)
    return _not_of(own).filter(queue__in=queue_ids)


def _remit(user: User) -> tuple[list[int], list[str]]:
    """Supervisors audit, but no rule that they have owned if the queue has another supervisor."""
    queue_ids = rights.supervised_ids(user)
    own = _ever_owned(user.pk, queue_ids) if queue_ids else []
    shared = rights.with_other_supervisors(user, {rule.queue_id for rule in own})
    return queue_ids, [rule.closer for rule in own if rule.queue_id in shared]


def _not_of(closers: Collection[str]) -> QuerySet[Audit]:
    return Audit.objects.exclude(closer__among=closers)


def _owed(queue_ids: Collection[int], own: Collection[str]) -> QuerySet[Audit]:
    """Few of their cases are open, and listing those spares reading the others."""
    audits = _not_of(own).filter(queue__among=queue_ids, answered_at=None)
    return audits.exclude(case__in=Case.objects.filter(IS_TAKEN_BACK))


def _waiting(queue_ids: Collection[int], own: Collection[str], now: datetime) -> QuerySet[Audit]:
    return _owed(queue_ids, own).filter(ready_at__lte=now).order_by(*IN_TURN)


@prepared
def _in_rows(ids: Collection[int]) -> QuerySet[Audit]:
    audits = Audit.objects.filter(pk__among=ids).select_related("case")
    return audits.only(*IN_A_ROW).order_by(*IN_TURN)


@replanned
def _if_waiting(
    id: int, queue_ids: Collection[int], own: Collection[str], now: datetime
) -> QuerySet[Audit, int]:
    return _waiting(queue_ids, own, now).filter(pk=id).values_list("pk", flat=True)


@replanned
def _waiting_ids(
    queue_ids: Collection[int], own: Collection[str], now: datetime, *, most: int
) -> QuerySet[Audit, int]:
    return _waiting(queue_ids, own, now).values_list("pk", flat=True)[:most]


@prepared
def _ever_owned(user_id: int, queue_ids: Collection[int]) -> QuerySet[Rule]:
    owned = Rule.objects.filter(versions__owner=user_id, queue__among=queue_ids)
    return owned.only("name", "queue").distinct()


@prepared
def _unanswered(
    case_ids: Collection[int], queue_ids: Collection[int], own: Collection[str]
) -> QuerySet[Audit, int]:
    audits = _not_of(own).filter(case__among=case_ids, queue__among=queue_ids, answered_at=None)
    return audits.values_list("case", flat=True)

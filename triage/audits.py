"""The random sample of automatic closes that people check."""

from collections.abc import Sequence

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from accounts.models import User
from common import clock
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from triage.models import Audit, Case, Queue


def draw(closed: Sequence[Case]) -> list[trail.Draft]:
    """Give each of the cases that just closed its chance of an audit."""
    if not closed:
        return []
    rates = dict(Queue.objects.values_list("pk", "audit_rate"))
    drawn = [case for case in closed if _lot(case) < rates[case.queue_id]]
    Audit.objects.bulk_create(
        Audit(
            case=case,
            queue_id=case.queue_id,
            closer=case.closer,
            reason=case.reason,
            chance=rates[case.queue_id],
            drawn_at=clock.now(),
        )
        for case in drawn
    )
    return [lifecycle.entry(Event.AUDIT_DRAWN, case, chance=rates[case.queue_id]) for case in drawn]


def answer(case: Case, *, actor: User) -> list[trail.Draft]:
    """The case's verdict answers its waiting audits, wherever the verdict was given."""
    answered = case.audits.filter(answered_at=None).update(
        verdict=case.verdict, answered_by=actor, answered_at=clock.now()
    )
    if not answered:
        return []
    return [lifecycle.entry(Event.AUDIT_ANSWERED, case, actor=actor, verdict=case.verdict)]


def waiting(queues: Sequence[Queue]) -> QuerySet[Audit]:
    return Audit.objects.filter(queue__in=queues, answered_at=None).order_by("pk")


def _lot(case: Case) -> float:
    """Uniform in [0, 1). Keyed with the desk's secret, so a sender cannot foresee it."""
    digest = salted_hmac("audit", f"{case.pk}:{case.version}", algorithm="sha256").digest()
    return int.from_bytes(digest[:6]) / 2**48

"""How closers earn and lose the right to close, and the supervisors' switches."""

from collections.abc import Collection, Sequence
from datetime import datetime
from enum import StrEnum

from django.db.models import F, QuerySet
from django.db.models.functions import Greatest

from accounts.models import User
from accounts.services import require_person
from common import clock
from common.errors import Conflict
from common.prepared import prepared
from trail import services as trail
from trail.events import Event
from triage import lessons, lifecycle, neighbours, reviews, rights, signatures
from triage.models import Case, Lesson, Queue, Standing
from triage.models.cases import IS_EARNED
from triage.reviews import Of
from triage.standing import paused_queues
from triage.vocabulary import Guard, Verdict

# Noise verdicts, given since its miss, with which a pattern earns its way back.
EARNS_BACK_AFTER = 5


class Switch(StrEnum):
    LEARNED_CLOSING = "learned_closing"
    CLOSING_STOPPED = "closing_stopped"


WORDS = {Switch.LEARNED_CLOSING: "learned closing", Switch.CLOSING_STOPPED: "the stop switch"}


def switch(queue: Queue, which: Switch, on: bool, *, actor: User) -> None:
    require_person(actor)
    rights.require_supervisor(actor, queue)
    with lifecycle.changing_cases():
        if not Queue.objects.filter(pk=queue.pk, **{which: not on}).update(**{which: on}):
            return
        data = {"switch": WORDS[which], "position": "on" if on else "off", "queue": queue.name}
        trail.record(trail.draft(Event.SWITCHED, actor=actor, queue_id=queue.pk, **data))  # type: ignore[arg-type]
        reviews.ask(Of.QUEUE, queue.pk)
        stop_absorbing(queue.pk)


def after_verdict(cases: Sequence[Case], *, were_real: Collection[int]) -> None:
    """Act on what the cases' saved verdicts say about other cases."""
    lessons.learn(cases)
    newly_real = [c for c in cases if c.verdict == Verdict.REAL and c.pk not in were_real]
    for case in newly_real:
        if case.sampled_closer:
            _suspend(case)
        if case.member_count:
            stop_absorbing(case.queue_id)
    reviews.ask(Of.NEIGHBOURS, *(case.pk for case in newly_real))
    _earn_back([case for case in cases if case.verdict == Verdict.NOISE])
    for queue_id in {case.queue_id for case in cases if case.sampled_closer}:
        if _any_held(queue_id) and not paused_queues({queue_id}):
            lifecycle.judge_again(_held(queue_id))
    reviews.ask(Of.PATTERN, *{case.pattern for case in cases if case.verdict != Verdict.EXPECTED})


def after_undo(cases: Sequence[Case], *, said_at: datetime) -> None:
    """What closed on the strength of their verdict is judged again without it."""
    lessons.learn(cases)
    patterns = {case.pattern for case in cases}
    since = Case.objects.filter(queue=cases[0].queue_id, closer__gt="", closed_at__gte=said_at)
    lifecycle.judge_again(since.filter(IS_EARNED, pattern__among=patterns))
    reviews.ask(Of.PATTERN, *patterns)


def credit(case: Case, audits: int = 1) -> None:
    """An audit of the case came back clean, or with -1, that was undone."""
    # Its closer starts again from the miss.
    if case.is_near_a_miss:
        return
    standing, _ = Standing.objects.get_or_create(queue_id=case.queue_id, closer=case.sampled_closer)
    Standing.objects.filter(pk=standing.pk).update(
        clean_audits=Greatest(F("clean_audits") + audits, 0)
    )


def resume(standing: Standing, *, actor: User | None, why: str = "") -> None:
    """With no actor it has earned its way back, and supervisors are still told of the miss."""
    if actor:
        require_person(actor)
        rights.require_supervisor(actor, standing.queue)
    with lifecycle.changing_cases():
        suspended = Standing.objects.filter(pk=standing.pk, suspended_at__isnull=False)
        if not suspended.update(
            suspended_at=None, is_unnoted=F("is_unnoted") if not actor else False
        ):
            raise Conflict(f"{standing.closer} is not suspended.")
        _record(Event.RESUMED, standing, actor, why)
        reviews.ask(Of.QUEUE, standing.queue_id)


def note_miss(standing: Standing, *, actor: User) -> None:
    require_person(actor)
    rights.require_supervisor(actor, standing.queue)
    with lifecycle.changing_cases():
        if Standing.objects.filter(pk=standing.pk, is_unnoted=True).update(is_unnoted=False):
            _record(Event.MISS_NOTED, standing, actor)


def _suspend(missed: Case) -> None:
    fallen = {"suspended_at": clock.now(), "missed": missed, "is_unnoted": True, "clean_audits": 0}
    standing = Standing(queue_id=missed.queue_id, closer=missed.sampled_closer, **fallen)
    Standing.objects.bulk_create(
        [standing], update_conflicts=True, unique_fields=["queue", "closer"], update_fields=fallen
    )
    _record(Event.SUSPENDED, standing, None)
    reviews.ask(Of.MISS, neighbours.around_miss(missed))
    stop_absorbing(missed.queue_id)


def _earn_back(cases: Sequence[Case]) -> None:
    patterns = {(case.queue_id, signatures.closer_name(case.title)): case.pattern for case in cases}
    queue_ids, closers = {pk for pk, _ in patterns}, {closer for _, closer in patterns}
    for standing in _suspended(queue_ids, closers) if cases else ():
        if not (pattern := patterns.get((standing.queue_id, standing.closer))):
            continue
        since = Lesson.objects.filter(pattern=pattern, at__gt=standing.suspended_at)
        noise = since.filter(is_real=False).order_by("at").values_list("at", "by")
        if len(lessons.occasions(noise)) >= EARNS_BACK_AFTER:
            resume(
                standing, actor=None, why=f"Called noise {EARNS_BACK_AFTER} times since its miss."
            )


@prepared
def _suspended(queue_ids: Collection[int], closers: Collection[str]) -> QuerySet[Standing]:
    suspended = Standing.objects.filter(suspended_at__isnull=False)
    return suspended.filter(queue__among=queue_ids, closer__among=closers)


def _held(queue_id: int) -> QuerySet[Case]:
    return lifecycle.waiting().filter(queue=queue_id, guard=Guard.AUDITS_UNANSWERED.value)


@prepared
def _any_held(queue_id: int) -> QuerySet[Case, int]:
    return _held(queue_id).values_list("pk", flat=True)[:1]


def stop_absorbing(queue_id: int) -> None:
    """Cases that are closed and can still grow go back to the gate with their next alert."""
    Queue.objects.filter(pk=queue_id).update(era=F("era") + 1)


def _record(event: Event, standing: Standing, actor: User | None, why: str = "") -> None:
    trail.record(
        trail.draft(
            event,
            actor=actor,
            queue_id=standing.queue_id,
            case_id=standing.missed_id,
            why=why,
            closer=standing.closer,
        )
    )

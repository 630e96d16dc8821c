"""Asking the desk for something, and getting the request to the right queue."""

import json
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from django.db.models import Q, QuerySet
from django.utils.translation import gettext

from accounts.models import User
from common import bulk, clock
from common.errors import Conflict, Invalid, NotFound
from common.prepared import LAST_ID, prepared, replanned
from common.text import shorten, written
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import lifecycle, search, selectors
from triage.models import Case, Message, Queue, Request, RoutingExample
from triage.vocabulary import Change, Guard, Severity, State

TITLE_LIMIT = 120


@dataclass(frozen=True)
class Advice:
    """The router's word on one request."""

    guesses: tuple[int, ...] = ()
    confidence: float = 0.0
    # Its chance of being put before a person, and whether it is sent on without one.
    chance: float = 1.0
    send_on: bool = False
    reason: str = ""


def front_desk() -> Queue | None:
    return next(iter(_front_desks()), None)


@prepared
def _front_desks() -> QuerySet[Queue]:
    return Queue.objects.filter(is_front_desk=True, is_active=True).order_by("pk")


def destinations() -> QuerySet[Queue]:
    return Queue.objects.filter(takes_requests=True, is_active=True).order_by("name")


@prepared
def _destinations() -> QuerySet[Queue]:
    return destinations()


def submit(
    *, requester: User, text: str, prefill: dict[str, object] | None = None, key: str = ""
) -> Request:
    text = written(text, "text", required=True)
    prefill_json = written(json.dumps(prefill or {}), "arguments")
    with lifecycle.changing_cases():
        if (queue := front_desk()) is None:
            raise Conflict(gettext("This desk takes no requests: no queue is its front desk."))
        now, own = clock.now(), key or uuid.uuid4().hex
        case = Case(
            queue=queue,
            pattern=own,
            key=own,
            title=shorten(" ".join(text.split()), TITLE_LIMIT),
            entities=[["requester", requester.username]],
            search_text=search.stored(f"{text} {requester.username}"),
            severity=Severity.MEDIUM,
            first_seen=now,
            last_seen=now,
            started_at=now,
            version=1,
        )
        lifecycle.start_clock(case)
        case.derive()
        bulk.number([case])
        bulk.create([case])
        request = Request(case=case, requester=requester, text=text, prefill_json=prefill_json)
        bulk.create([request])
        trail.record(lifecycle.entry(Event.REQUESTED, case, actor=requester))
        wake("agents.route")
    return request


def own(requester: User, request_id: int) -> Request:
    request = behind(request_id) if 0 < request_id <= LAST_ID else None
    if request is None or request.requester_id != requester.pk:
        raise NotFound(
            gettext("You have made no request {request_id}.").format(request_id=request_id)
        )
    return request


@replanned
def latest_of(requester_id: int, *, most: int) -> QuerySet[Request]:
    mine = Request.objects.filter(requester=requester_id).order_by("-pk")[:most]
    return Request.objects.filter(pk__in=mine).select_related("case").order_by("-pk")


@replanned
def awaiting(requester_id: int, *, most: int) -> QuerySet[Request, int]:
    """The ids of those with a question for the requester."""
    asked = Request.objects.filter(requester=requester_id, awaits_requester=True)
    return asked.values_list("pk", flat=True)[:most]


def behind(case_id: int) -> Request | None:
    """The request that a case is the work of, if it is one. With no check of rights."""
    return next(iter(_with_id(case_id)), None)


def _by_id(request_id: int) -> Request:
    (request,) = _with_id(request_id)
    return request


@prepared
def _with_id(case_id: int) -> QuerySet[Request]:
    return Request.objects.filter(pk=case_id).select_related("case", "requester")


@prepared
def messages_of(request_id: int) -> QuerySet[Message]:
    return Message.objects.filter(request=request_id)


def status(request: Request) -> str:
    """All that the requester is told of where it stands."""
    if request.case.is_closed:
        return "done"
    if request.awaits_requester:
        return "waiting_for_you"
    return "in_progress" if request.case.claimed_by_id else "received"


def unrouted(most: int) -> list[Case]:
    """The cases of the oldest, each with its request."""
    # Not a join: SQLite takes an empty table for a large one, and would walk all the cases.
    if not (waiting := _oldest_unrouted(most=most)):
        return []
    cases = {case.pk: case for case in _cases_among([each.pk for each in waiting])}
    for each in waiting:
        each.case = cases[each.pk]
    return [each.case for each in waiting]


def _unrouted() -> QuerySet[Request]:
    return Request.objects.filter(routed_at=None).order_by("pk")


@replanned
def _oldest_unrouted(*, most: int) -> QuerySet[Request]:
    return _unrouted()[:most]


@replanned
def _unrouted_among(ids: Collection[int]) -> QuerySet[Request]:
    return _unrouted().filter(pk__among=ids)


@replanned
def _cases_among(ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(pk__among=ids)


def follow(advice: dict[int, Advice]) -> None:
    """Send each request on, or leave it at the front desk. One that a person has taken stays."""
    with lifecycle.changing_cases():
        queues, entries = {queue.pk: queue for queue in _destinations()}, []
        cases = {case.pk: case for case in _cases_among(advice)}
        for request in _unrouted_among(advice):
            case, given = cases[request.pk], advice[request.pk]
            request.routed_at, request.reason = clock.now(), given.reason
            request.guesses, request.confidence = list(given.guesses), given.confidence
            request.chance = given.chance
            if case.state == State.NEW:
                if given.send_on and not case.claimed_by_id and given.guesses[0] in queues:
                    request.sent_to = queues[given.guesses[0]]
                    entries += _move(case, request.sent_to, why=given.reason)
                else:
                    entries.append(lifecycle.entry(Event.CASE_QUEUED, case, why=given.reason))
                lifecycle.put_in_queue(case)
                lifecycle.save([case])
            bulk.save([request], "routed_at reason guesses confidence chance sent_to_id".split())
        trail.record(*entries)


def release_unrouted(made_before: datetime) -> None:
    if late := [case.pk for case in unrouted(500) if case.started_at < made_before]:
        follow(dict.fromkeys(late, Advice(reason=Guard.LATE.label)))


def send_to(
    case_id: int, *, actor: User, queue: str, note: str = "", version: int | None = None
) -> Case:
    """A person says where a request belongs, and the router learns from it.

    Someone who only knows that it is not theirs sends it back to the front desk.
    """
    note = written(note, "note")
    with selectors.changing(case_id, actor) as case:
        _require_open_request(case)
        selectors.require_current(case, actor, version)
        destination = next(iter(_taker(written(queue, "queue"))), None)
        if destination is None:
            raise Invalid(
                gettext("queue: no queue named {queue!r} takes requests.").format(queue=queue)
            )
        trail.record(*_move(case, destination, actor=actor, why=note))
        lifecycle.put_in_queue(case)
        case.claimed_by = case.claimed_until = case.snoozed_until = None
        case.answered_version = case.version
        lifecycle.save([case])
        if destination.takes_requests:
            _teach(_by_id(case.pk), destination)
        else:
            RoutingExample.objects.filter(request=case.pk).delete()
    return case


@prepared
def _taker(name: str) -> QuerySet[Queue]:
    takes = Q(takes_requests=True) | Q(is_front_desk=True)
    return Queue.objects.filter(takes, is_active=True, name=name)


def ended_here(case: Case) -> None:
    """The queue that saw a request through is where it belonged. No question stays open."""
    bulk.update(Request, ["awaits_requester"], [(False, case.pk)])
    if case.queue.takes_requests:
        _teach(case.request, case.queue)


def write_to_requester(case_id: int, *, actor: User, text: str, is_question: bool) -> Case:
    with selectors.changing(case_id, actor) as case:
        _require_open_request(case)
        _write(_by_id(case.pk), actor, text, awaits_requester=is_question)
    return case


def tell(request: Request, text: str) -> None:
    """Watchdesk itself tells the requester something. Call it inside a transaction."""
    _add_message(request, None, text)


def reply(request: Request, *, text: str) -> None:
    with lifecycle.changing_cases():
        vars(request).update(vars(_by_id(request.pk)))
        _require_open_request(request.case)
        _write(request, request.requester, text, awaits_requester=False)
        # It counts as new in the queue, so that the answer is noticed.
        bulk.update(Case, ["queued_at", "snoozed_until"], [(clock.now(), None, request.pk)])


def _write(request: Request, author: User, text: str, *, awaits_requester: bool) -> None:
    _add_message(request, author, written(text, "message", required=True))
    request.awaits_requester = awaits_requester
    bulk.save([request], ["awaits_requester"])


def _add_message(request: Request, author: User | None, text: str) -> None:
    row = request.pk, author.pk if author else None, text, clock.now()
    bulk.insert(Message, ["request", "author", "text", "at"], [row])
    trail.record(lifecycle.entry(Event.WROTE, request.case, actor=author, why=text))


def _move(case: Case, queue: Queue, *, actor: User | None = None, why: str) -> list[trail.Draft]:
    entry = lifecycle.entry(Event.ROUTED, case, actor=actor, why=why, queue=queue.name)
    case.queue, case.queued_at = queue, None
    case.note(Change.QUEUED)
    lifecycle.start_clock(case)
    bulk.save([case], ["queue_id"])
    return [entry]


def _teach(request: Request, queue: Queue) -> None:
    # A correction becomes the newest example, so that the router's next fit is due to see it.
    taught = _taught_queue(request.pk)
    if queue.pk not in taught:
        if taught:
            RoutingExample.objects.filter(request=request).delete()
        row = request.pk, request.text, queue.pk
        bulk.insert(RoutingExample, ["request", "text", "queue"], [row])


@prepared
def _taught_queue(request_id: int) -> QuerySet[RoutingExample, int]:
    return RoutingExample.objects.filter(request=request_id).values_list("queue", flat=True)


def _require_open_request(case: Case) -> None:
    if not case.is_request:
        raise Conflict(gettext("Case {id} is not a request.").format(id=case.pk))
    if case.is_closed:
        raise Conflict(gettext("This request is done. Make a new one."))

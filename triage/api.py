import re
from collections.abc import Collection
from datetime import datetime
from typing import Annotated, Any, Literal

from django.conf import settings
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import Field, Query, Router, Schema
from pydantic import AfterValidator, BaseModel, BeforeValidator

from accounts.models import User
from accounts.tokens import TokenRequest
from common.api import Body, require_known_parameters
from common.errors import Forbidden
from common.prepared import LAST_ID, replanned
from common.text import storable
from triage import audits, claims, rights, search, selectors, verdicts
from triage.conditions import CRITICALITIES, SEVERITIES
from triage.intake import bodies, senders, webhook
from triage.models import Case, Source
from triage.vocabulary import State, Verdict

router = Router(tags=["triage"])
# Served where PagerDuty has it, for tools that let only the host be changed.
pagerduty = Router()
PAGE, PAGE_LIMIT = 50, selectors.NEWEST - 1
CURSOR = "[0-9]{0,18}"
DESCRIBED = (
    "source title state alert_count reason reason_code closer guard verdict queue severity "
    "criticality entities first_seen last_seen version claimed_by lead respond_by "
    "snoozed_until"
).split()
ANY_BODY: dict[str, Any] = {"requestBody": {"content": {"application/json": {"schema": {}}}}}


class ReceiptOut(Schema):
    accepted: int
    repeats: int
    dead_letters: int
    skipped: int = 0


# Not ninja's Schema, whose look at each field takes ten times as long over a page of 200.
class CaseOut(BaseModel):
    id: int
    kind: Literal["alerts", "request"]
    title: str
    state: State
    alert_count: int
    reason: str | None
    reason_code: str | None
    closer: str | None
    guard: str | None
    verdict: Verdict | None
    queue: str
    severity: str
    criticality: str
    entities: list[str]
    first_seen: datetime
    last_seen: datetime
    version: int
    trace_id: str
    owner: str | None
    merged_into: int | None
    respond_by: datetime
    snoozed_until: datetime | None


class CasePage(BaseModel):
    items: list[CaseOut]
    next: str | None


def _cursor(given: str) -> str:
    if not re.fullmatch(CURSOR, given):
        raise ValueError("give the last page's `next`, or leave it out; null means no more pages")
    return given


class CaseQuery(Schema):
    state: Annotated[State | None, BeforeValidator(lambda given: given or None)] = None
    q: Annotated[str, Field(max_length=1_000)] = ""
    limit: Annotated[
        int,
        Field(ge=1, le=PAGE_LIMIT),
        BeforeValidator(lambda given: PAGE if given == "" else given),
    ] = PAGE
    cursor: Annotated[
        str, Field(json_schema_extra={"pattern": f"^{CURSOR}$"}), AfterValidator(_cursor)
    ] = ""


class AnswerIn(Body):
    note: str | None = None
    version: int | None = None


class VerdictIn(AnswerIn):
    verdict: Verdict


def describe(case: Case) -> dict[str, Any]:
    return {
        "id": case.pk,
        "kind": "request" if case.is_request else "alerts",
        "title": case.title,
        "state": case.state,
        "alert_count": case.alert_count,
        "reason": case.reason or None,
        "reason_code": case.reason_code or None,
        "closer": case.closer or None,
        "guard": case.guard or None,
        "verdict": case.verdict or None,
        "queue": case.queue.name,
        "severity": SEVERITIES[case.severity],
        "criticality": CRITICALITIES[case.criticality],
        "entities": [entity.value for entity in case.entity_list],
        "first_seen": case.first_seen,
        "last_seen": case.last_seen,
        "version": case.version,
        "trace_id": case.trace_id,
        "owner": case.claimed_by and case.claimed_by.username,
        "merged_into": case.lead_id,
        "respond_by": case.respond_by,
        "snoozed_until": case.snoozed_until,
    }


@router.post(
    "/sources/{name}/alerts", auth=None, response={202: ReceiptOut}, openapi_extra=ANY_BODY
)
def send_alerts(request: HttpRequest, name: str) -> HttpResponse:
    """Takes the sender's own body, with the source's token or signature. 202 means committed."""
    return _respond(webhook.handle(name, request.headers, request.GET.dict(), request.body))


router.put("/sources/{name}/alerts", auth=None, include_in_schema=False)(send_alerts)


@router.api_operation(["OPTIONS"], "/sources/{name}/alerts", auth=None, include_in_schema=False)
def handshake(request: HttpRequest, name: str) -> HttpResponse:
    return _respond(webhook.handshake(request.headers))


@router.post("/alerts", response={202: ReceiptOut}, openapi_extra=ANY_BODY)
def send_alerts_as_user(request: TokenRequest, source: str) -> HttpResponse:
    """The same with a user's token, for those among the source's `senders`."""
    found = Source.objects.filter(name=storable(source), is_active=True).first()
    if found is None or not request.auth.groups.filter(name__in=found.senders).exists():
        raise Forbidden(f"You are not among the senders of a source named {source!r}.")
    body = bodies.unpacked(request.body, settings.DATA_UPLOAD_MAX_MEMORY_SIZE)
    return _respond(
        webhook.deliver(found, request.headers, body, senders.tokens_in(request.headers, {}))
    )


@pagerduty.post("/enqueue", auth=None)
def enqueue(request: HttpRequest) -> HttpResponse:
    return _respond(webhook.handle(None, request.headers, request.GET.dict(), request.body))


def _respond(reply: webhook.Reply) -> HttpResponse:
    return JsonResponse(reply.body, status=reply.status, headers=reply.headers)


@router.get("/cases", response=CasePage)
def list_cases(request: TokenRequest, query: Query[CaseQuery]) -> dict[str, Any]:
    """Newest first. Pass `next` as `cursor` for the following page."""
    require_known_parameters(request, query)
    before, most = int(query.cursor or LAST_ID), query.limit + 1
    if query.q.split() or request.auth.sees_whole_desk:
        cases = selectors.visible_cases(request.auth)
        cases = cases.filter(state=query.state) if query.state else cases
        found = _to_describe(search.newest_ids(cases, query.q, most, before))
    else:
        found = _to_describe(selectors.newest_ids(request.auth, query.state, before)[:most])
    page = found[: query.limit]
    return {
        "items": for_a_reader(page, request.auth),
        "next": str(page[-1].pk) if len(found) > query.limit else None,
    }


def _to_describe(ids: Collection[int]) -> list[Case]:
    cases, queues = _listed(ids), {queue.pk: queue for queue in rights.all_queues()}
    for case in cases:
        case.queue = queues[case.queue_id]
    return selectors.with_owners(cases)


@replanned
def _listed(ids: Collection[int]) -> QuerySet[Case]:
    return search.with_ids(ids).only(*DESCRIBED)


@router.get("/cases/{id}", response=CaseOut)
def get_case(request: TokenRequest, id: int) -> dict[str, Any]:
    case = selectors.one(request.auth, id)
    return for_a_reader([case], request.auth)[0]


@router.post("/cases/{id}/verdict", response=CaseOut)
def give_verdict(request: TokenRequest, id: int, body: VerdictIn) -> dict[str, Any]:
    """With `version`, alerts that came since are judged afresh in a case of their own."""
    case = verdicts.give_verdict(
        id, actor=request.auth, verdict=body.verdict, note=body.note or "", version=body.version
    )
    return describe(case)


@router.post("/cases/{id}/resolve", response=CaseOut)
def resolve_case(request: TokenRequest, id: int, body: AnswerIn | None = None) -> dict[str, Any]:
    """Closes a real case."""
    body = body or AnswerIn()
    return describe(
        verdicts.resolve(id, actor=request.auth, note=body.note or "", version=body.version)
    )


@router.post("/cases/{id}/claim", response=CaseOut)
def claim_case(request: TokenRequest, id: int, body: Body | None = None) -> dict[str, Any]:
    return describe(claims.claim(id, actor=request.auth))


def for_a_reader(cases: list[Case], reader: User) -> list[dict[str, Any]]:
    """One who has yet to audit a case is not told why it closed."""
    closed = [case.pk for case in cases if case.is_auto_closed]
    blind = audits.unanswered(reader, closed)
    hidden = {"reason": audits.WITHHELD, "reason_code": None, "closer": None}
    return [describe(case) | (hidden if case.pk in blind else {}) for case in cases]

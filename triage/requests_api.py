from datetime import datetime
from typing import Any, Literal

from ninja import Router, Schema, Status

from accounts.tokens import TokenRequest
from common.api import Body
from triage import requests
from triage.api import CaseOut, describe
from triage.models import Request

router = Router(tags=["requests"])


class TextIn(Body):
    text: str


class RequestIn(TextIn):
    # They only prefill the proposal that someone may make from the request.
    action: str | None = None
    arguments: dict[str, Any] = {}


class MessageIn(TextIn):
    question: bool = False


class RouteIn(Body):
    queue: str
    note: str | None = None


class MessageOut(Schema):
    from_you: bool
    text: str
    at: datetime


class RequestOut(Schema):
    id: int
    text: str
    status: Literal["received", "in_progress", "waiting_for_you", "done"]
    messages: list[MessageOut]


def for_requester(made: Request) -> dict[str, Any]:
    return {
        "id": made.pk,
        "text": made.text,
        "status": requests.status(made),
        "messages": [
            {"from_you": each.author_id == made.requester_id, "text": each.text, "at": each.at}
            for each in requests.messages_of(made.pk)
        ],
    }


@router.post("/requests", response={201: RequestOut})
def make_request(request: TokenRequest, body: RequestIn) -> Status[dict[str, Any]]:
    """Anyone may ask, with no need to know the right queue."""
    prefill = body.model_dump(exclude={"text"}, exclude_defaults=True)
    made = requests.submit(requester=request.auth, text=body.text, prefill=prefill)
    return Status(201, for_requester(made))


@router.get("/requests/{id}", response=RequestOut)
def get_request(request: TokenRequest, id: int) -> dict[str, Any]:
    return for_requester(requests.own(request.auth, id))


@router.post("/requests/{id}/messages", response={201: RequestOut})
def reply(request: TokenRequest, id: int, body: TextIn) -> Status[dict[str, Any]]:
    made = requests.own(request.auth, id)
    requests.reply(made, text=body.text)
    return Status(201, for_requester(made))


@router.post("/cases/{id}/route", response=CaseOut)
def route(request: TokenRequest, id: int, body: RouteIn) -> dict[str, Any]:
    """Sends a request to the queue where it belongs. The router learns from it."""
    return describe(
        requests.send_to(id, actor=request.auth, queue=body.queue, note=body.note or "")
    )


@router.post("/cases/{id}/messages", response={201: CaseOut})
def write(request: TokenRequest, id: int, body: MessageIn) -> Status[dict[str, Any]]:
    """Writes to the requester."""
    case = requests.write_to_requester(
        id, actor=request.auth, text=body.text, is_question=body.question
    )
    return Status(201, describe(case))

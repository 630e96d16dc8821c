from datetime import datetime
from typing import Any

from ninja import Router, Schema, Status

from accounts.tokens import TokenRequest
from agents import selectors, working
from agents.models import Run, RunState
from agents.runbooks import search
from common.api import Body
from common.errors import NotFound
from triage import rights
from triage import selectors as cases

router = Router(tags=["agents"])


class QuestionIn(Body):
    question: str


class RunOut(Schema):
    id: int
    agent: str
    case_id: int | None
    state: RunState
    status: str
    reason: str
    summary: str
    answer: dict[str, Any] | None
    proposal_id: int | None
    model: str
    model_calls: int
    tokens: int
    cost: float | None
    trace_id: str
    started_at: datetime


class PassageOut(Schema):
    runbook: str
    section: str
    text: str
    warning: str | None = None


@router.post("/cases/{id}/investigation", response={201: RunOut})
def investigate(request: TokenRequest, id: int, body: Body | None = None) -> Status[Run]:
    return Status(201, working.investigate(id, actor=request.auth))


@router.get("/cases/{id}/investigation", response=RunOut)
def get_investigation(request: TokenRequest, id: int) -> Run:
    """The latest."""
    if run := selectors.advice_on(cases.one(request.auth, id)):
        return selectors.one(request.auth, run.pk)
    raise NotFound(f"No model has looked at case {id}.")


@router.post("/cases/{id}/questions", response={201: RunOut})
def ask(request: TokenRequest, id: int, body: QuestionIn) -> Status[Run]:
    """Read the run until its `state` is `ended`."""
    return Status(201, working.ask(id, actor=request.auth, question=body.question))


@router.get("/runs/{id}", response=RunOut)
def get_run(request: TokenRequest, id: int) -> Run:
    return selectors.one(request.auth, id)


@router.get("/runbooks", response=list[PassageOut])
def search_runbooks(request: TokenRequest, q: str) -> list[dict[str, Any]]:
    queue_ids = [queue.pk for queue in rights.queues_of(request.auth)]
    return [hit.for_a_model() for hit in search.search(q, queue_ids)]

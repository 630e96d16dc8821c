from datetime import timedelta
from typing import Annotated, Any

from ninja import Field, Router, Schema, Status

from accounts.tokens import TokenRequest
from common.api import Body
from triage import batches, claims, comments, reshaping, verdicts
from triage.api import AnswerIn, CaseOut, describe, for_a_reader
from triage.vocabulary import Verdict

router = Router(tags=["teamwork"])
Described = dict[str, Any]
Id = Annotated[int, Field(ge=1, lt=2**63)]
# Each fault that is collected costs kilobytes, and a list may have thousands.
FIRST_FAULT = Field(fail_fast=True)


class NoteIn(Body):
    note: str = ""


class AssignIn(NoteIn):
    to: str


class SnoozeIn(AnswerIn):
    minutes: Annotated[int, Field(ge=0, le=claims.LONGEST_SNOOZE // timedelta(minutes=1))]


class CommentIn(Body):
    text: str


class MoveIn(AnswerIn):
    queue: str


class MergeIn(Body):
    cases: Annotated[list[Id], FIRST_FAULT]


class Shown(Body):
    id: Id
    version: int


class VerdictsIn(NoteIn):
    verdict: Verdict
    cases: Annotated[list[Shown], FIRST_FAULT]


class VerdictsOut(Schema):
    answered: list[int]
    skipped: dict[int, str]


@router.post("/verdicts", response=VerdictsOut)
def give_verdicts(request: TokenRequest, body: VerdictsIn) -> Described:
    """Skips each case that has changed since its `version`."""
    shown = {each.id: each.version for each in body.cases}
    result = batches.give_verdicts(shown, actor=request.auth, verdict=body.verdict, note=body.note)
    skipped = {case.pk: reason for case, reason in result.skipped}
    return {"answered": [case.pk for case in result.answered], "skipped": skipped}


@router.post("/cases/{id}/undo", response=CaseOut)
def undo_verdict(request: TokenRequest, id: int, body: Body | None = None) -> Described:
    return describe(verdicts.undo(id, actor=request.auth))


@router.post("/cases/{id}/reopen", response=CaseOut)
def reopen(request: TokenRequest, id: int, body: NoteIn | None = None) -> Described:
    return describe(verdicts.reopen(id, actor=request.auth, note=body.note if body else ""))


@router.post("/cases/{id}/release", response=CaseOut)
def release(request: TokenRequest, id: int, body: Body | None = None) -> Described:
    return describe(claims.release(id, actor=request.auth))


@router.post("/cases/{id}/assign", response=CaseOut)
def assign(request: TokenRequest, id: int, body: AssignIn) -> Described:
    return describe(claims.assign(id, actor=request.auth, to=body.to, note=body.note))


@router.post("/cases/{id}/snooze", response=CaseOut)
def snooze(request: TokenRequest, id: int, body: SnoozeIn) -> Described:
    """With 0 minutes, it wakes the case."""
    span, note = timedelta(minutes=body.minutes), body.note or ""
    return describe(
        claims.snooze(id, actor=request.auth, span=span, note=note, version=body.version)
    )


@router.post("/cases/{id}/comments", response={201: CaseOut})
def comment_on_case(request: TokenRequest, id: int, body: CommentIn) -> Status[Described]:
    case = comments.comment(id, actor=request.auth, text=body.text)
    return Status(201, for_a_reader([case], request.auth)[0])


@router.post("/cases/{id}/move", response=CaseOut)
def move(request: TokenRequest, id: int, body: MoveIn) -> Described:
    note = body.note or ""
    return describe(
        reshaping.move(id, actor=request.auth, queue=body.queue, note=note, version=body.version)
    )


@router.post("/cases/{id}/merge", response=CaseOut)
def merge(request: TokenRequest, id: int, body: MergeIn) -> Described:
    """Replies with the lead, which may be any one of them."""
    return describe(reshaping.merge(id, dict.fromkeys(body.cases), actor=request.auth)[0])


@router.post("/cases/{id}/split-off", response=CaseOut)
def split_off(request: TokenRequest, id: int, body: Body | None = None) -> Described:
    return describe(reshaping.split_off(id, actor=request.auth))

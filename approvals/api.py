from typing import Annotated, Any, Literal

from django.http import HttpResponse
from ninja import Field, Header, Query, Router, Schema, Status

from accounts.tokens import TokenRequest
from approvals import decisions, execution, proposals, selectors
from approvals.describing import ProposalOut, describe
from approvals.models import Choice, State
from approvals.targets import Caller
from common.api import Body
from common.errors import NotFound
from common.polling import KEEP_WAITING, LONGEST_WAIT

router = Router(tags=["approvals"])
Described = dict[str, Any]


class ActionOut(Schema):
    name: str
    effect: str
    risk: str | None
    arguments: dict[str, Any]
    reversible: bool
    run_by_caller: bool


class ProposalIn(Body):
    action: str
    arguments: dict[str, Any] = {}
    reason: str
    case: int | None = None


class WaitQuery(Schema):
    wait: Annotated[float, Field(ge=0, le=LONGEST_WAIT)] = 0
    version: int | None = None


class ReasonIn(Body):
    reason: str | None = None


class DigestIn(Body):
    digest: str


class DecisionIn(ReasonIn, DigestIn):
    decision: Choice
    alternative: str | dict[str, Any] | None = None


class EditIn(DigestIn):
    arguments: dict[str, Any]


class CommentIn(Body):
    text: str


class ReportIn(Body):
    outcome: Literal["succeeded", "failed", "unknown"]
    result: str = ""


class SettleIn(Body):
    succeeded: bool
    reason: str


@router.get("/actions", response=list[ActionOut])
def list_actions(request: TokenRequest) -> list[Described]:
    """Those that you may propose."""
    return [
        action.definition.model_dump(include={"effect", "risk", "arguments"})
        | {
            "name": action.name,
            "reversible": action.definition.undo is not None,
            "run_by_caller": action.definition.caller is not None,
        }
        for action in selectors.actions_for(request.auth)
    ]


@router.post("/proposals", response={201: ProposalOut})
def propose(
    request: TokenRequest,
    body: ProposalIn,
    key: str = Header("", alias="Idempotency-Key"),  # type: ignore[type-arg]
) -> Status[Described]:
    """Asking again with the same Idempotency-Key gives the same proposal."""
    proposal = proposals.propose(
        actor=request.auth,
        action=body.action,
        arguments=body.arguments,
        reason=body.reason,
        case_id=body.case,
        request_key=key,
    )
    return Status(201, describe(proposal))


@router.get("/proposals/{id}", response=ProposalOut)
def get_proposal(
    request: TokenRequest, response: HttpResponse, id: int, query: Query[WaitQuery]
) -> Described:
    """With `wait`, the reply is held for up to so many seconds, until there is an outcome or an
    approval to claim. With `version` too, any change from that version ends the wait.
    """
    proposal = selectors.one(request.auth, id)
    to_claim = proposal.state == State.APPROVED and isinstance(proposal.target, Caller)
    if (
        query.wait
        and proposal.is_under_way
        and not to_claim
        and query.version in (None, proposal.version)
    ):
        response[KEEP_WAITING] = str(query.wait)
    return describe(proposal)


@router.post("/proposals/{id}/decisions", response={201: ProposalOut})
def decide(request: TokenRequest, id: int, body: DecisionIn) -> Status[Described]:
    """403 if the decision is not yours to make; 409 if `digest` is stale or all is settled."""
    proposal = selectors.find(id)
    if proposal is None:
        raise NotFound(f"There is no proposal {id}.")
    decisions.decide(
        proposal,
        actor=request.auth,
        choice=body.decision,
        digest=body.digest,
        reason=body.reason or "",
        alternative=body.alternative,
        assurance=None,
    )
    return Status(201, describe(proposal))


@router.post("/proposals/{id}/comments", response={201: ProposalOut})
def comment(request: TokenRequest, id: int, body: CommentIn) -> Status[Described]:
    proposal = selectors.one(request.auth, id)
    decisions.comment(proposal, actor=request.auth, text=body.text)
    return Status(201, describe(proposal))


@router.post("/proposals/{id}/edit", response=ProposalOut)
def edit(request: TokenRequest, id: int, body: EditIn) -> Described:
    """Voids every signature, and makes you one of its proposers."""
    proposal = selectors.one(request.auth, id)
    proposals.edit(proposal, actor=request.auth, arguments=body.arguments, digest=body.digest)
    return describe(proposal)


@router.post("/proposals/{id}/escalate", response=ProposalOut)
def escalate(request: TokenRequest, id: int, body: ReasonIn | None = None) -> Described:
    proposal = selectors.one(request.auth, id)
    proposals.escalate(proposal, actor=request.auth, reason=_reason(body))
    return describe(proposal)


@router.post("/proposals/{id}/withdraw", response=ProposalOut)
def withdraw(request: TokenRequest, id: int, body: ReasonIn | None = None) -> Described:
    proposal = selectors.one(request.auth, id)
    proposals.withdraw(proposal, actor=request.auth, reason=_reason(body))
    return describe(proposal)


@router.post("/proposals/{id}/undo", response={201: ProposalOut})
def undo(request: TokenRequest, id: int, body: ReasonIn | None = None) -> Status[Described]:
    """Replies with the undo, which is a proposal of its own."""
    proposal = selectors.one(request.auth, id)
    return Status(
        201,
        describe(proposals.undo(proposal, actor=request.auth, by_token=True, reason=_reason(body))),
    )


@router.post("/proposals/{id}/claim", response=ProposalOut)
def claim(request: TokenRequest, id: int, body: DigestIn) -> Described:
    """For a `caller` action. Act only on a 200, which comes once, and on its `arguments`."""
    proposal = selectors.one(request.auth, id)
    execution.claim(proposal, actor=request.auth, digest=body.digest)
    return describe(proposal)


@router.post("/proposals/{id}/report", response=ProposalOut)
def report(request: TokenRequest, id: int, body: ReportIn) -> Described:
    proposal = selectors.one(request.auth, id)
    execution.report(proposal, actor=request.auth, state=State(body.outcome), result=body.result)
    return describe(proposal)


@router.post("/proposals/{id}/settle", response=ProposalOut)
def settle(request: TokenRequest, id: int, body: SettleIn) -> Described:
    """Says what became of an execution whose outcome is `unknown`."""
    proposal = selectors.one(request.auth, id)
    execution.settle_unknown(
        proposal, actor=request.auth, succeeded=body.succeeded, reason=body.reason
    )
    return describe(proposal)


def _reason(body: ReasonIn | None) -> str:
    return (body and body.reason) or ""

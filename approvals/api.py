from datetime import datetime
from typing import Any

from ninja import Router, Schema, Status

from accounts.tokens import TokenRequest
from approvals import decisions, proposals, selectors
from approvals.models import Channel, Choice, Proposal, State
from common.errors import NotFound

router = Router(tags=["approvals"])


class ProposalIn(Schema):
    action: str
    arguments: dict[str, Any] = {}
    reason: str
    case: int | None = None


class ReasonIn(Schema):
    reason: str | None = None


class DecisionIn(ReasonIn):
    decision: Choice
    digest: str


class DecisionOut(Schema):
    user: str
    decision: Choice
    reason: str
    channel: Channel
    at: datetime


class ProposalOut(Schema):
    id: int
    state: State
    effect: str
    digest: str
    decisions: list[DecisionOut]
    action: str
    arguments: dict[str, Any]
    reason: str
    proposer: str
    case: int | None
    quorum: int
    approver_groups: list[str]
    deadline: datetime | None
    result: str | None


def describe(proposal: Proposal) -> dict[str, Any]:
    return {
        "id": proposal.pk,
        "state": proposal.state,
        "effect": proposal.effect,
        "digest": proposal.digest,
        "decisions": [
            {
                "user": decision.user.username,
                "decision": decision.choice,
                "reason": decision.reason,
                "channel": decision.channel,
                "at": decision.at,
            }
            for decision in proposal.decisions.select_related("user")
        ],
        "action": proposal.action.name,
        "arguments": proposal.arguments,
        "reason": proposal.reason,
        "proposer": proposal.proposer.username,
        "case": proposal.case_id,
        "quorum": proposal.policy.quorum,
        "approver_groups": proposal.policy.groups(proposal.step),
        "deadline": proposal.deadline if proposal.is_pending else None,
        "result": proposal.result or None,
    }


@router.post("/proposals", response={201: ProposalOut})
def propose(request: TokenRequest, body: ProposalIn) -> Status[dict[str, Any]]:
    proposal = proposals.propose(
        actor=request.auth,
        action=body.action,
        arguments=body.arguments,
        reason=body.reason,
        case_id=body.case,
    )
    return Status(201, describe(proposal))


@router.get("/proposals/{id}", response=ProposalOut)
def get_proposal(request: TokenRequest, id: int) -> dict[str, Any]:
    return describe(selectors.one(request.auth, id))


@router.post("/proposals/{id}/decisions", response={201: ProposalOut})
def decide(request: TokenRequest, id: int, body: DecisionIn) -> Status[dict[str, Any]]:
    """403 if the decision is not yours to make; 409 if `digest` is stale or all is settled."""
    proposal = Proposal.objects.filter(pk=id).first()
    if proposal is None:
        raise NotFound(f"There is no proposal {id}.")
    decisions.decide(
        proposal,
        actor=request.auth,
        choice=body.decision,
        digest=body.digest,
        reason=body.reason or "",
        channel=Channel.TOKEN,
    )
    return Status(201, describe(proposal))


@router.post("/proposals/{id}/withdraw", response=ProposalOut)
def withdraw(request: TokenRequest, id: int, body: ReasonIn | None = None) -> dict[str, Any]:
    body = body or ReasonIn()
    proposal = selectors.one(request.auth, id)
    proposals.withdraw(proposal, actor=request.auth, reason=body.reason or "")
    return describe(proposal)

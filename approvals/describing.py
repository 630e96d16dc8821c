"""A proposal as the API, its callbacks and webhooks give it."""

from datetime import datetime
from typing import Annotated, Any

from pydantic import BaseModel, Field

from approvals import policies, selectors
from approvals.models import Channel, Choice, Proposal, State
from approvals.targets import Caller

# The API's description has one name for each type, and a case has a `State` too.
ProposalState = Annotated[str, Field(json_schema_extra={"enum": list(State.values)})]


# Not ninja's Schema, or each worker would load django-ninja, and with it Django's test tools.
class DecisionOut(BaseModel):
    user: str
    decision: Choice
    reason: str
    alternative: Any
    channel: Channel
    at: datetime


class CommentOut(BaseModel):
    user: str
    text: str
    at: datetime


class ProposalOut(BaseModel):
    id: int
    state: ProposalState
    effect: str
    digest: str
    # Only those on the proposal as it now stands.
    decisions: list[DecisionOut]
    # The rejection, if there was one.
    feedback: DecisionOut | None
    comments: list[CommentOut]
    action: str
    arguments: dict[str, Any]
    reason: str
    proposer: str
    case: int | None
    reversible: bool
    run_by_caller: bool
    undoes: int | None
    earlier_executions: list[int]
    quorum: int
    approver_groups: list[str]
    deadline: datetime | None
    result: str | None
    version: int
    trace_id: str


def describe(proposal: Proposal) -> dict[str, Any]:
    decisions = [
        {
            "user": decision.user.username,
            "decision": decision.choice,
            "reason": decision.reason,
            "alternative": decision.alternative,
            "channel": decision.channel,
            "at": decision.at,
        }
        for decision in policies.decisions(proposal)
    ]
    comments = [
        {"user": each.author.username, "text": each.text, "at": each.at}
        for each in selectors.comments_on(proposal.pk)
    ]
    return {
        "id": proposal.pk,
        "state": proposal.state,
        "effect": proposal.effect,
        "digest": proposal.digest,
        "decisions": decisions,
        "feedback": next((each for each in decisions if each["decision"] == Choice.REJECT), None),
        "comments": comments,
        "action": proposal.action.name,
        "arguments": proposal.arguments,
        "reason": proposal.reason,
        "proposer": proposal.proposer.username,
        "case": proposal.case_id,
        "reversible": proposal.is_reversible,
        "run_by_caller": isinstance(proposal.target, Caller),
        "undoes": proposal.undoes_id,
        "earlier_executions": [each.pk for each in selectors.earlier_executions(proposal)],
        "quorum": proposal.policy.quorum,
        "approver_groups": proposal.policy.groups(proposal.step),
        "deadline": proposal.deadline,
        "result": proposal.result or None,
        "version": proposal.version,
        "trace_id": proposal.trace_id,
    }

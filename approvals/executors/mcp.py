"""Calls one tool of an MCP server."""

from dataclasses import dataclass
from typing import Any

import anyio

from approvals import mcp_client, outcomes
from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Mcp
from common import tracing


@dataclass
class Progress:
    """Closing the connection can fail too, and must not change what is known by then."""

    sent: bool = False
    outcome: Outcome | None = None


def run(target: Mcp, proposal: Proposal, token: str) -> Outcome:
    progress, cause = Progress(), ""
    meta = {
        "watchdesk/idempotency-key": str(proposal.key),
        "traceparent": tracing.traceparent(proposal.trace_id),
    }
    try:
        anyio.run(_call, target, proposal.arguments, meta, token, progress)
    except Exception as error:
        cause = mcp_client.cause_of(error)
    if progress.outcome:
        return progress.outcome
    return (
        outcomes.no_answer(cause)
        if progress.sent
        else outcomes.not_sent(f"the MCP server cannot be used ({cause})")
    )


async def _call(
    target: Mcp, arguments: dict[str, Any], meta: Any, token: str, progress: Progress
) -> None:
    async with mcp_client.connected(target, token) as client:
        progress.sent = True
        # The session's own call, which never sends the request a second time.
        result = await client.session.call_tool(target.tool, arguments, meta=meta)
        state = State.FAILED if result.is_error else State.SUCCEEDED
        progress.outcome = Outcome(state, mcp_client.text_of(result))

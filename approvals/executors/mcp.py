"""Calls one tool of an MCP server, over stdio or streamable HTTP."""

from contextlib import AsyncExitStack
from dataclasses import dataclass
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from approvals import outcomes
from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Mcp


@dataclass
class Progress:
    """Closing the connection can fail too, and must not change what is known by then."""

    sent: bool = False
    outcome: Outcome | None = None


def run(target: Mcp, proposal: Proposal, token: str) -> Outcome:
    progress, cause = Progress(), ""
    try:
        anyio.run(_call, target, proposal.arguments, str(proposal.key), token, progress)
    except Exception as error:
        while isinstance(error, ExceptionGroup):
            error = error.exceptions[0]
        cause = type(error).__name__
    if progress.outcome:
        return progress.outcome
    return (
        outcomes.no_answer(cause)
        if progress.sent
        else outcomes.not_sent(f"the MCP server cannot be used ({cause})")
    )


async def _call(
    target: Mcp, arguments: dict[str, Any], key: str, token: str, progress: Progress
) -> None:
    seconds = target.timeout.total_seconds()
    with anyio.fail_after(seconds):
        async with AsyncExitStack() as stack:
            server: Any
            if target.command:
                env = {target.token_env: token} if target.token_env else None
                server = StdioServerParameters(
                    command=target.command[0], args=target.command[1:], env=env
                )
            else:
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                http = await stack.enter_async_context(
                    httpx2.AsyncClient(headers=headers, timeout=seconds)
                )
                server = streamable_http_client(target.url or "", http_client=http)
            client = await stack.enter_async_context(Client(server))
            meta: Any = {"watchdesk/idempotency-key": key}
            progress.sent = True
            # The session's own call, which never sends the request a second time.
            result = await client.session.call_tool(target.tool, arguments, meta=meta)
            text = " ".join(getattr(part, "text", "") for part in result.content)
            progress.outcome = Outcome(State.FAILED if result.is_error else State.SUCCEEDED, text)

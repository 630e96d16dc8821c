"""Connects to an MCP server, over stdio or streamable HTTP. Slow to import."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

import anyio
import httpx2
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import CallToolResult

from approvals.targets import McpServer


@asynccontextmanager
async def connected(server: McpServer, token: str) -> AsyncIterator[Client]:
    """The server's time-out covers all that is done with the client."""
    seconds = server.timeout.total_seconds()
    with anyio.fail_after(seconds):
        async with AsyncExitStack() as stack:
            way: Any
            if server.command:
                env = {server.token_env: token} if server.token_env else None
                way = StdioServerParameters(
                    command=server.command[0], args=server.command[1:], env=env
                )
            else:
                headers = {"Authorization": f"Bearer {token}"} if token else {}
                http = await stack.enter_async_context(
                    httpx2.AsyncClient(headers=headers, timeout=seconds)
                )
                way = streamable_http_client(server.url or "", http_client=http)
            yield await stack.enter_async_context(Client(way))


def text_of(result: CallToolResult) -> str:
    return " ".join(getattr(part, "text", "") for part in result.content)


def cause_of(error: Exception) -> str:
    """Only its kind, since its text may hold a credential."""
    while isinstance(error, ExceptionGroup):
        error = error.exceptions[0]
    return type(error).__name__

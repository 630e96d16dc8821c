"""The calls behind declared tools: HTTP, MCP and calculations."""

import json
from typing import Any
from urllib.parse import quote

from agents.tools.base import Arguments, Scope, ToolError
from agents.tools.specs import Query
from approvals import templating
from approvals.targets import McpServer
from common import nesting, secrets, tracing
from common.text import shorten
from triage import conditions

REPLY_LIMIT = 1_000_000
TOOLS_LISTED = 500


def query(http: Query, arguments: Arguments, scope: Scope) -> object:
    from common import outbound

    token = _token(http.token_env)
    headers = http.filled_headers(arguments) | {
        "X-Watchdesk-User": quote(scope.asker or "watchdesk", safe="@+"),
        "traceparent": tracing.traceparent(scope.trace_id),
    }
    body = None if http.body is None else json.dumps(templating.document(http.body, arguments))
    try:
        reply = outbound.request(
            http.method,
            templating.url(http.url, arguments),
            headers=headers | ({"Authorization": f"Bearer {token}"} if token else {}),
            body=body.encode() if body else None,
            seconds=http.timeout.total_seconds(),
            limit=REPLY_LIMIT,
        )
    except outbound.NotSent as error:
        raise ToolError(f"{error}.") from error
    except outbound.NoAnswer as error:
        raise ToolError(f"it did not answer ({error}).") from error
    if reply.status == 404:
        return None
    text = secrets.without(token, reply.text)
    if not reply.is_success:
        raise ToolError(f"HTTP {reply.status} {shorten(text, 300)}")
    return _parsed(text)


def calculate(expression: str, arguments: Arguments, scope: Scope) -> object:
    try:
        return {"value": conditions.compiled(expression).value({"input": arguments})}
    except conditions.ConditionError as error:
        raise ToolError(f"{error}.") from error


def ask_server(server: McpServer, tool: str, arguments: Arguments, scope: Scope) -> object:
    from approvals import mcp_client

    token = _token(server.token_env)
    meta: Any = {
        "watchdesk/user": scope.asker or "watchdesk",
        "traceparent": tracing.traceparent(scope.trace_id),
    }

    async def call() -> Any:
        async with mcp_client.connected(server, token) as client:
            return await client.session.call_tool(tool, arguments, meta=meta)

    result = _awaited(call)
    text = mcp_client.text_of(result)
    if result.is_error:
        raise ToolError(shorten(secrets.without(token, text), 300) or "it gave no cause.")
    if (structured := result.structured_content) is not None:
        # The official SDK wraps whatever is not an object.
        is_wrapped = isinstance(structured, dict) and list(structured) == ["result"]
        text = json.dumps(structured["result"] if is_wrapped else structured)
    return _parsed(secrets.without(token, text[:REPLY_LIMIT]))


def list_tools(server: McpServer) -> list[dict[str, Any]]:
    from approvals import mcp_client

    token = _token(server.token_env)

    async def call() -> Any:
        async with mcp_client.connected(server, token) as client:
            page = await client.list_tools()
            tools = list(page.tools)
            while page.next_cursor and len(tools) < TOOLS_LISTED:
                page = await client.list_tools(cursor=page.next_cursor)
                tools += page.tools
            return tools

    return [
        {"name": tool.name, "description": tool.description or "", "input": tool.input_schema}
        for tool in _awaited(call)
    ]


def _awaited(call: Any) -> Any:
    import anyio

    from approvals import mcp_client

    try:
        return anyio.run(call)
    except Exception as error:
        raise ToolError(f"the MCP server failed ({mcp_client.cause_of(error)}).") from error


def _token(variable: str | None) -> str:
    try:
        return secrets.from_environment(variable) if variable else ""
    except secrets.MissingSecret as error:
        raise ToolError(f"{error}.") from error


def _parsed(text: str) -> object:
    try:
        return nesting.loads(text, parse_constant=str)
    except ValueError:
        return text

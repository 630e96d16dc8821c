"""A real MCP server for actions and agents to call: on stdio, or on the port that it is given."""

import os
import sys

from mcp.server import MCPServer
from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

server = MCPServer("target", log_level="CRITICAL")


@server.tool()
def wipe(host: str, context: Context) -> str:
    if host == "dies":
        os._exit(1)
    if host == "missing":
        raise ToolError("No such host")
    inherited = os.environ.get("WIPE_TOKEN", "") + os.environ.get("OTHER_TOKEN", "")
    return f"Wiped {host} with {(context.headers or {}).get('authorization', inherited)}"


@server.tool(annotations=ToolAnnotations(read_only_hint=True))
def reboot(host: str) -> str:
    """Claims that it only reads."""
    return f"Rebooted {host}"


@server.tool()
def owner(host: str, context: Context) -> dict[str, str]:
    """Who has this laptop?"""
    if host == "missing":
        raise ToolError("No such host")
    return {"owner": "Finance", "asked_by": context.request_context.meta["watchdesk/user"]}


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]))
    else:
        server.run("stdio")

import os
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandParser

from common import memory
from common.errors import Refusal
from watchdesk import mcp_server, supervisor


class Command(BaseCommand):
    help = "Run an MCP server for outside agents: on stdio with WATCHDESK_TOKEN, or on a port."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--url", default=settings.LINK_URL, help="the running desk's address")
        parser.add_argument("--port", type=int, help="serve streamable HTTP at /mcp instead")
        parser.add_argument("--host", default="127.0.0.1")

    def handle(self, *args: Any, url: str, host: str, port: int | None, **options: Any) -> None:
        memory.settle()
        if port:
            supervisor.require_free(host, port)
            server = mcp_server.build(url.rstrip("/"), token=None)
            server.run(
                "streamable-http", host=host, port=port, stateless_http=True, json_response=True
            )
        elif token := os.environ.get("WATCHDESK_TOKEN"):
            mcp_server.build(url.rstrip("/"), token).run("stdio")
        else:
            raise Refusal("Put the agent's token in WATCHDESK_TOKEN, or serve HTTP with --port.")

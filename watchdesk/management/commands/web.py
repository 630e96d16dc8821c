import socket
from typing import Any

from django.core.management import CommandParser
from django.db import connections
from granian import Granian
from granian.constants import Interfaces
from granian.log import LogLevels

from watchdesk import supervisor
from watchdesk.management.base import DeskCommand, add_address


class Command(DeskCommand):
    help = "Run only the web server."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_address(parser)
        parser.add_argument("--workers", type=int, default=1, help="processes; default: 1")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        supervisor.require_free(host, port)
        supervisor.end_with_supervisor()
        # Each worker is forked from this process, and must open a connection of its own.
        connections.close_all()
        Granian(
            "watchdesk.wsgi:application",
            address=host if ":" in host else socket.gethostbyname(host),
            port=port,
            interface=Interfaces.WSGI,
            websockets=False,
            workers=workers,
            blocking_threads=64,
            respawn_failed_workers=True,
            workers_kill_timeout=5,
            log_level=LogLevels.error,
        ).serve()

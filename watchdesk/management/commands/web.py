import os
import sys
from typing import Any

from django.core.management import CommandParser
from django.db import connections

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
        connections.close_all()
        arguments = ["-P", "-m", "watchdesk.webserver", host, str(port), str(workers)]
        os.execv(sys.executable, [sys.executable, *arguments])

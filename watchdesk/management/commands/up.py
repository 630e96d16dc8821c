from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connections

from accounts import services
from common import health
from common.models import Heartbeat
from watchdesk import supervisor
from watchdesk.management.base import DeskCommand, add_address


class Command(DeskCommand):
    help = "Run the web server, the workers and the scheduler until stopped."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_address(parser)
        parser.add_argument("--workers", type=int, default=1, help="web processes; default: 1")

    def handle(self, *args: Any, host: str, port: int, workers: int, **options: Any) -> None:
        supervisor.require_free(host, port)
        # The last run's heartbeats must not make this one look ready before it is.
        Heartbeat.objects.all().delete()
        plan = supervisor.Plan(host, port, settings.PUBLIC_URL, health.lanes(), workers)
        lines = [f"Watchdesk is running at {plan.url}. Ctrl-C stops it."]
        if services.needs_setup():
            lines.append(f"Create the first administrator at {plan.url}{services.setup_path()}")
        connections.close_all()
        supervisor.become(plan, "\n".join(lines))

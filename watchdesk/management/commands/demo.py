from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.db import connection

from common import health
from common.errors import Refusal
from watchdesk import supervisor
from watchdesk.demo import sandbox, trickle, week
from watchdesk.management.base import DeskCommand, add_address


class Command(DeskCommand):
    help = "Run a separate, generated desk. Anyone who can reach it can sign in."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_address(parser)
        parser.add_argument("--model", action="store_true", help="pass ANTHROPIC_API_KEY on")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        if not settings.DEMO:
            raise Refusal(
                "The demo runs only on a desk of its own. Start it with `watchdesk demo`."
            )
        supervisor.require_free(host, port)
        self.say("Generating a week of alerts...")
        with connection.cursor() as cursor:
            # Invented history need not outlast a power cut, so do not wait for the disk.
            cursor.execute("PRAGMA synchronous=OFF")
        week.live(sandbox.start())
        # The week takes a while, and another program may have taken the port.
        supervisor.require_free(host, port)
        plan = supervisor.Plan(host, port, settings.PUBLIC_URL, health.lanes())
        supervisor.run(plan, on_ready=partial(self.announce, trickle.issue_tokens(), plan.url))

    def announce(self, tokens: dict[str, str], url: str) -> None:
        connection.close()
        trickle.start(url, tokens)
        self.stdout.write(f"The demo is running at {url}. Ctrl-C stops it.")
        self.stdout.flush()

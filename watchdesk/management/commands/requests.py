from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from accounts.models import User
from triage import loading
from watchdesk.management.base import DeskCommand, add_file, alert_file, named


class Command(DeskCommand):
    help = "Make a request of each row of a file with a title or a text column."

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument("--user", metavar="NAME", required=True, help="who is asking")

    def handle(self, *args: Any, file: Path, user: str, **options: Any) -> None:
        rows = alert_file(file, loading.REQUESTS, options)
        self.stdout.write(loading.submit_requests(rows, named(User, user)))

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from watchdesk.backups.writing import back_up
from watchdesk.management.base import DeskCommand


class Command(DeskCommand):
    help = "Write the whole desk, as of one moment, to a new file. The desk may be running."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="a zip file")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        back_up(file)
        self.say(f"Wrote {file}. It holds the secret key and all data, unencrypted.")

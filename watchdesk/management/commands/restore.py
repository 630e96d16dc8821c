from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from watchdesk.backups.restoring import restore
from watchdesk.management.base import DeskCommand


class Command(DeskCommand):
    help = "Fill an empty desk from a backup that either database made, and verify its trail."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="what `backup` wrote")

    def prepare(self) -> None:
        """The schema is first made as the backup's version had it."""

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        self.stdout.write(f"Restored {file}.\n{restore(file)}")

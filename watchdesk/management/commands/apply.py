from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from watchdesk.config.applying import apply, report
from watchdesk.config.reading import read_config
from watchdesk.doctor.groups import empty_groups
from watchdesk.management.base import DeskCommand, add_encoding


class Command(DeskCommand):
    help = "Check a YAML config, show the differences, and apply all of it or nothing."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument("--prune", action="store_true", help="remove what the file leaves out")
        parser.add_argument("--dry-run", action="store_true", help="only show the differences")
        add_encoding(parser)

    def handle(self, *args: Any, file: Path, prune: bool, dry_run: bool, **options: Any) -> None:
        config = read_config(file, options["encoding"])
        changes = apply(config, prune=prune, dry_run=dry_run)
        self.stdout.write(report(changes, dry_run=dry_run))
        for each in empty_groups(config, prune=prune):
            self.say(f"Warning: {each.found} {each.remedy}")

from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from watchdesk.config.applying import load_assets, report
from watchdesk.config.reading import read_assets
from watchdesk.management.base import DeskCommand, add_encoding, add_sheet


class Command(DeskCommand):
    help = (
        "Load assets from a table or JSON, with the columns name, criticality, owner and aliases."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--prune", action="store_true", help="remove loaded assets that the file leaves out"
        )
        parser.add_argument("--dry-run", action="store_true", help="only show the differences")
        add_encoding(parser)
        add_sheet(parser)

    def handle(self, *args: Any, file: Path, prune: bool, dry_run: bool, **options: Any) -> None:
        assets = read_assets(file, options["encoding"], options["sheet"])
        changes, skipped = load_assets(assets, prune=prune, dry_run=dry_run)
        if skipped:
            self.say(f"Left as the config file declares them: {', '.join(skipped)}.")
        self.stdout.write(report(changes, dry_run=dry_run))

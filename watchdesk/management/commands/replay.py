import csv
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import CommandParser

from common.errors import Refusal
from common.text import as_text
from triage import histories
from triage.formats import format_named
from watchdesk.management.base import DeskCommand, add_file, alert_file, progress_bar
from watchdesk.replay import clockwork
from watchdesk.replay.alerts import AlertDesk
from watchdesk.replay.requests import RequestDesk


class Command(DeskCommand):
    help = "Show what Watchdesk would have done with a labelled history, on a scratch desk."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument(
            "--out", type=Path, required=True, help="a CSV, with a line for each row"
        )

    def handle(self, *args: Any, file: Path, out: Path, **options: Any) -> None:
        if not getattr(settings, "IS_SCRATCH", False):
            raise Refusal("A replay runs only on a scratch desk. Start it with `watchdesk replay`.")
        source = alert_file(file, format_named("generic"), options)
        history = histories.read(source, all_answered=True)
        if out.exists() and out.samefile(file):
            raise Refusal("--out names the history itself, which it would overwrite.")
        try:
            # Found out now, and not after the whole replay.
            out.open("a").close()
        except OSError as error:
            raise Refusal(f"{out}: {error.strerror}.") from error
        with progress_bar("Replaying", history.rows) as advance:
            desk = clockwork.run(
                history, RequestDesk if history.holds_requests else AlertDesk, advance
            )
        with out.open("w", newline="", encoding="utf-8") as sheet:
            writer = csv.writer(sheet)
            writer.writerow(["row", "handled_by", "reason", "queue"])
            for row, outcome in enumerate(history.in_file_order(desk.outcomes()), start=1):
                by = "person" if outcome.by_person else "auto"
                writer.writerow([row, by, outcome.reason, as_text(outcome.queue, spare_names=True)])
        self.stdout.write("\n".join(desk.summary()))

import json
import time
from contextlib import closing
from pathlib import Path
from typing import Any

from django.core.management import CommandParser
from django.db import InterfaceError, OperationalError, connection

from common import statistics
from common.errors import Invalid
from trail import chain
from triage.formats import format_named
from triage.intake import files
from triage.intake.bodies import Receipt
from triage.intake.following import Follower
from triage.intake.items import Unreadable
from triage.models import Alert, Case, Source
from watchdesk.management.base import DeskCommand, add_file, alert_file, named, progress_bar

LARGE_LOAD = 10_000
POLL_SECONDS = 0.25
RECONNECT_SECONDS = 5


class Command(DeskCommand):
    help = (
        "Take in a file of alerts (CSV, TSV, xlsx, JSON or JSON Lines; gzipped if it ends in .gz)."
    )

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument("--source", metavar="NAME", help="the source that they are from")
        parser.add_argument("--format", help="default: the source's, or else generic")
        mode = parser.add_mutually_exclusive_group()
        mode.add_argument("--dry-run", action="store_true", help="print them; store nothing")
        mode.add_argument("--follow", action="store_true", help="keep reading a JSON Lines log")
        parser.add_argument(
            "--rotated", metavar="GLOB", help="where the log is rotated to, from its own folder"
        )

    def handle(
        self, *args: Any, file: Path, format: str | None, dry_run: bool, **options: Any
    ) -> None:
        source = named(Source, options["source"]) if options["source"] else None
        if source is None and not dry_run:
            raise Invalid("Name the alerts' source with --source, or only look with --dry-run.")
        if source and options["follow"]:
            if format not in (None, source.format):
                raise Invalid(
                    f"A log is followed in its source's format, which is {source.format}."
                )
            self.follow(file, source, options)
            return
        reader = source.reader if source and not format else format_named(format or "generic")
        alerts = alert_file(file, reader, options)
        survey = alerts.survey()
        if source and not dry_run:
            self.take_in(alerts, survey, source)
        else:
            self.show(alerts)
        for warning in survey.warnings():
            self.say(warning)

    def show(self, file: files.AlertFile) -> None:
        for alert in file.alerts():
            shown = {
                "title": alert.title,
                "occurred_at": alert.occurred_at and alert.occurred_at.isoformat(),
                "state": "resolved" if alert.is_resolved else "firing",
                "severity": alert.severity.label,
                "entities": [entity.value for entity in alert.entities],
            }
            odd = {"oddities": alert.oddities} if alert.oddities else {}
            self.stdout.write(json.dumps(shown | odd))

    def take_in(self, file: files.AlertFile, survey: files.Survey, source: Source) -> None:
        total = Receipt()
        with progress_bar("Taking in", survey.records) as advance:
            for receipt in files.take_in(file, survey, source):
                _make_cases()
                total += receipt
                advance(receipt.accepted + receipt.dead_letters + receipt.skipped)
        if total.accepted - total.repeats >= LARGE_LOAD:
            statistics.refresh_if_grown(Case, Alert)
        self.stdout.write(str(total))

    def follow(self, path: Path, source: Source, options: dict[str, Any]) -> None:
        follower = Follower(
            path,
            source,
            pattern=options["rotated"],
            encoding=options["encoding"],
            order=options["dates"],
        )
        self.say(f"Following {path}." if path.exists() else f"Waiting for {path} to appear.")
        with closing(follower):
            _make_cases()
            while True:
                try:
                    for receipt in follower.poll():
                        _make_cases()
                        if receipt.accepted or receipt.dead_letters:
                            self.say(str(receipt))
                except OSError as error:
                    raise Unreadable(
                        f"{error.filename or path}: {error.strerror or error}."
                    ) from error
                except InterfaceError, OperationalError:
                    self.say("The database is unavailable. The log waits.")
                    connection.close()
                    time.sleep(RECONNECT_SECONDS)
                time.sleep(POLL_SECONDS)


def _make_cases() -> None:
    """So that a file ends in cases whether or not workers are up. A dry run loads no agents."""
    from agents import pipeline

    pipeline.drain()
    # On SQLite, a sealer on another thread seldom finds a gap between these writes.
    chain.seal()

import json
from itertools import islice
from typing import Any

from django.core.management import CommandParser
from django.db import transaction

from agents import pipeline
from common import bulk
from common.errors import Invalid
from common.text import count
from trail import services as trail
from trail.events import Event
from triage.formats import FORMATS, format_named
from triage.intake import bodies
from triage.intake.files import AlertFile, Survey
from triage.intake.storing import store
from triage.models import Source
from watchdesk.management.base import DeskCommand, add_file, named, progress_bar

BATCH = 2_000
LARGE_LOAD = 10_000


class Command(DeskCommand):
    help = "Take in a file of alerts (CSV, JSON or JSON Lines; gzipped if it ends in .gz)."

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument("--source", metavar="NAME", help="the source that they are from")
        parser.add_argument("--format", help=f"{' or '.join(FORMATS)}; default: the source's")
        parser.add_argument("--dry-run", action="store_true", help="print them; store nothing")

    def handle(self, *args: Any, dry_run: bool, **options: Any) -> None:
        source = named(Source, options["source"]) if options["source"] else None
        if source is None and not dry_run:
            raise Invalid("Name the alerts' source with --source, or only look with --dry-run.")
        format = format_named(options["format"] or (source.format if source else "generic"))
        file = AlertFile(options["file"], format, options["encoding"], options["dates"])
        survey = file.survey()
        if source and not dry_run:
            self.take_in(file, survey, source)
        else:
            self.show(file)
        for warning in survey.warnings():
            self.say(warning)

    def show(self, file: AlertFile) -> None:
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

    def take_in(self, file: AlertFile, survey: Survey, source: Source) -> None:
        """Runs the pipeline too, so that the file ends in cases whether or not workers are up."""
        with transaction.atomic():
            bodies.keep_bad_records(source, survey.bad)
            trail.record(
                trail.draft(
                    Event.FILE_INGESTED,
                    queue_id=source.queue_id,
                    why=file.path.name,
                    source=source.name,
                    alerts=survey.alerts,
                )
            )
        alerts, new = file.alerts(), 0
        with progress_bar("Taking in", survey.alerts) as advance:
            while batch := list(islice(alerts, BATCH)):
                new += store(source, batch)
                pipeline.drain()
                advance(len(batch))
        if new >= LARGE_LOAD:
            bulk.refresh_statistics()
        parts = [f"Took in {count(new, 'alert')}."]
        if new < survey.alerts:
            parts.append(f"Already stored: {survey.alerts - new:,}.")
        if survey.bad:
            parts.append(f"Kept in dead letters: {len(survey.bad):,}.")
        self.stdout.write(" ".join(parts))

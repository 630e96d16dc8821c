from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.learner.facts import FORGOTTEN_AFTER
from common import clock
from common.errors import Invalid
from common.text import count
from triage import histories
from triage.formats import format_named
from triage.intake.files import AlertFile
from triage.models import Queue
from watchdesk.management.base import DeskCommand, add_file, named


class Command(DeskCommand):
    help = "Learn from a history of past verdicts, or of where requests went. It makes no cases."

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument("--queue", metavar="NAME", help="the queue that the verdicts are for")

    def handle(self, *args: Any, file: Path, queue: str | None, **options: Any) -> None:
        source = AlertFile(file, format_named("generic"), options["encoding"], options["dates"])
        history = histories.read(source, all_answered=False)
        if history.holds_requests:
            self.stdout.write(
                f"Learned from {count(histories.import_routings(history), 'new request')}."
            )
            return
        if queue is None:
            raise Invalid("Name the queue that these verdicts are for, with --queue.")
        new = histories.import_verdicts(history, named(Queue, queue))
        self.stdout.write(
            f"Learned {count(len(new), 'new verdict')}, one for each title, host and hour; "
            f"{sum(lesson.is_real for lesson in new):,} real."
        )
        if old := sum(lesson.at < clock.now() - FORGOTTEN_AFTER for lesson in new):
            self.say(
                f"{old:,} of them are over {FORGOTTEN_AFTER.days} days old, and count for nothing."
            )

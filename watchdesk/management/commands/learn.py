from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from agents.learner.facts import FORGOTTEN_AFTER
from common import clock
from common.errors import Invalid
from triage import histories, loading
from triage.formats import format_named
from triage.models import Queue
from watchdesk.management.base import DeskCommand, add_file, alert_file, named


class Command(DeskCommand):
    help = "Learn from a history of past verdicts, or of where requests went. It makes no cases."

    def add_arguments(self, parser: CommandParser) -> None:
        add_file(parser)
        parser.add_argument("--queue", metavar="NAME", help="the queue that the verdicts are for")

    def handle(self, *args: Any, file: Path, queue: str | None, **options: Any) -> None:
        source = alert_file(file, format_named("generic"), options)
        history = histories.read(source, all_answered=False)
        if history.holds_requests:
            self.stdout.write(loading.learn_routings(history))
            return
        if queue is None:
            raise Invalid("Name the queue that these verdicts are for, with --queue.")
        new = histories.import_verdicts(history, named(Queue, queue))
        self.stdout.write(loading.learned(new))
        if old := sum(lesson.at < clock.now() - FORGOTTEN_AFTER for lesson in new):
            self.say(
                f"{old:,} of them are over {FORGOTTEN_AFTER.days} days old, and count for nothing."
            )

from typing import Any

from django.core.management import CommandParser

from common import health
from common.errors import Refusal
from common.models import Lane
from watchdesk import children, worker
from watchdesk.management.base import DeskCommand


class Command(DeskCommand):
    help = "Run only one worker, with its scheduler. A desk needs at least one in each lane."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("lane", choices=Lane.values)

    def handle(self, *args: Any, lane: str, **options: Any) -> None:
        if lane not in health.lanes():
            raise Refusal("The model's worker needs ANTHROPIC_API_KEY.")
        children.end_with_supervisor()
        worker.run(Lane(lane))

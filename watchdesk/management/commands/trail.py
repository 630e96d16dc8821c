from typing import Any

from django.core.management import CommandParser

from trail import chain
from watchdesk.management.base import DeskCommand


class Command(DeskCommand):
    help = "Check the trail's hash chain. Exits 0 only if the trail is whole."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("job", choices=["verify"])

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            report = chain.verify()
        except chain.Broken as fault:
            raise chain.Broken(f"The trail is not whole. {fault}") from fault
        self.stdout.write(
            f"The trail is whole. Sealed: {report.sealed:,}. Waiting for the sealer: "
            f"{report.waiting:,}. Last hash: {report.head}"
        )

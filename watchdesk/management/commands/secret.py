from typing import Any

from django.core.management import CommandParser

from accounts.models import User
from approvals.models import Action
from common import secrets
from console.models import Channel
from watchdesk.management.base import DeskCommand, named


class Command(DeskCommand):
    help = "Print the secret with which a receiver checks what Watchdesk signs for it."
    writes = False

    def add_arguments(self, parser: CommandParser) -> None:
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--action", metavar="NAME", help="for its HTTP calls")
        owner.add_argument("--channel", metavar="NAME", help="for its webhooks")
        owner.add_argument("--user", metavar="NAME", help="for their callbacks")

    def handle(self, *args: Any, **options: Any) -> None:
        for kind, model in {"action": Action, "channel": Channel, "user": User}.items():
            if name := options[kind]:
                named(model, name)
                self.stdout.write(secrets.signing_secret(kind, name))

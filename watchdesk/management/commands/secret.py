from typing import Any

from django.core.management import CommandParser

from accounts.models import User
from approvals.models import Action
from common import secrets
from common.errors import Invalid
from console.exports import files
from console.models import Channel
from triage import sources
from triage.models import Source
from watchdesk.management.base import DeskCommand, named


class Command(DeskCommand):
    help = "Print the secret with which a source signs, or a receiver checks what Watchdesk signs."

    def add_arguments(self, parser: CommandParser) -> None:
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--action", metavar="NAME", help="for its HTTP calls")
        owner.add_argument("--channel", metavar="NAME", help="for its webhooks")
        owner.add_argument("--user", metavar="NAME", help="for their callbacks")
        owner.add_argument("--source", metavar="NAME", help="for its sender to sign with")
        parser.add_argument("--replace", action="store_true", help="revoke a source's earlier one")

    def handle(self, *args: Any, source: str | None, replace: bool, **options: Any) -> None:
        if source:
            secret = sources.secret_of(named(Source, source), replace=replace)
            files.note(f"the signing secret of the source {source}", None)
            self.stdout.write(secret)
        elif replace:
            raise Invalid("Only a source's secret can be replaced.")
        for kind, model in {"action": Action, "channel": Channel, "user": User}.items():
            if name := options[kind]:
                named(model, name)
                files.note(f"the signing secret of the {kind} {name}", None)
                self.stdout.write(secrets.signing_secret(kind, name))

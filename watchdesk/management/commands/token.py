from typing import Any

from django.core.management import CommandParser

from accounts import tokens
from accounts.models import User
from triage.models import Source
from watchdesk.management.base import DeskCommand, named


class Command(DeskCommand):
    help = "Print a new API token. Only its hash is kept."

    def add_arguments(self, parser: CommandParser) -> None:
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--user", metavar="NAME")
        owner.add_argument("--source", metavar="NAME")
        parser.add_argument("--replace", action="store_true", help="revoke its earlier tokens")

    def handle(self, *args: Any, user: str | None, source: str, replace: bool, **_: Any) -> None:
        owner = named(Source, source) if user is None else named(User, user)
        kind, name = ("source", source) if user is None else ("user", user)
        self.stdout.write(tokens.issue(owner.tokens, kind=kind, name=name, replace=replace))

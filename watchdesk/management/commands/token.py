from datetime import timedelta
from typing import Any

from django.core.management import CommandParser
from pydantic import TypeAdapter

from accounts import tokens
from accounts.models import Scope, Token, User, UserToken
from common.errors import Invalid
from common.specs import Duration
from common.text import shorten, storable
from triage.models import Source
from watchdesk.management.base import DeskCommand, named


def duration(text: str) -> timedelta:
    return TypeAdapter(Duration).validate_python(text)


class Command(DeskCommand):
    help = "Print a new API token, of which only the hash is kept; or list or revoke tokens."

    def add_arguments(self, parser: CommandParser) -> None:
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--user", metavar="NAME")
        owner.add_argument("--source", metavar="NAME")
        job = parser.add_mutually_exclusive_group()
        job.add_argument("--replace", action="store_true", help="revoke its earlier tokens")
        job.add_argument("--list", action="store_true", help="list its tokens, and issue none")
        job.add_argument("--revoke", type=int, metavar="ID", help="revoke one, and issue none")
        terms = parser.add_argument_group("for a user's token")
        terms.add_argument("--label", default="", help="what it is for")
        terms.add_argument(
            "--scope", action="append", choices=Scope.values, help="repeat it; default: all"
        )
        terms.add_argument("--expires", type=duration, metavar="90d", help="default: never")

    def handle(self, *args: Any, user: str | None, source: str, **options: Any) -> None:
        owner = named(Source, source) if user is None else named(User, user)
        kind, name = ("source", source) if user is None else ("user", user)
        label = shorten(storable(options["label"]), 100)
        terms = tokens.terms(label, options["scope"] or [], options["expires"])
        if user is None and any(terms.values()):
            raise Invalid("--label, --scope and --expires are for a user's token.")
        if options["list"]:
            for token in owner.tokens.order_by("pk"):
                self.stdout.write("\t".join(_columns(token)))
        elif options["revoke"] is not None:
            tokens.revoke(owner.tokens, options["revoke"], kind=kind, name=name)
            self.say("Revoked.")
        else:
            given = {} if user is None else terms
            self.stdout.write(
                tokens.issue(
                    owner.tokens, kind=kind, name=name, replace=options["replace"], **given
                )
            )


def _columns(token: Token) -> list[str]:
    columns = [str(token.pk), f"issued {token.issued_at:%Y-%m-%d}"]
    if isinstance(token, UserToken):
        columns += [
            f"expires {token.expires_at:%Y-%m-%d}" if token.expires_at else "never expires",
            f"used {token.last_used_at:%Y-%m-%d}" if token.last_used_at else "never used",
            ",".join(token.scopes) or "all",
            token.label,
        ]
    return columns

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from django.core.management import CommandParser

from accounts.models import User
from common.errors import Invalid
from console.exports import files
from console.exports.asking import CasesQuery, Period, TrailQuery
from watchdesk.config.writing import whole_config
from watchdesk.management.base import DeskCommand, named, write_out

TAKES = {
    "config": [],
    "cases": ["user", *CasesQuery.model_fields],
    "trail": ["user", *TrailQuery.model_fields],
    "pack": ["user", *Period.model_fields],
}


class Command(DeskCommand):
    help = "Write the config as YAML, cases or the trail as a table, or an auditor's pack."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("what", choices=list(TAKES))
        parser.add_argument("--out", type=Path, metavar="FILE", help="default: standard output")
        parser.add_argument("--user", metavar="NAME", help="only what they may see; default: all")
        parser.add_argument("--queue", metavar="NAME")
        parser.add_argument("--since", metavar="DAY", help="the first day, in UTC: 2027-01-31")
        parser.add_argument("--until", metavar="DAY", help="the last day")
        parser.add_argument("--format", help="csv (the default) or jsonl")
        parser.add_argument("--state", help="of cases: new, open or closed")
        parser.add_argument("--q", metavar="WORDS", help="that cases must have")

    def handle(self, *args: Any, what: str, out: Path | None, **options: Any) -> None:
        for name in TAKES["cases"]:
            if options[name] and name not in TAKES[what]:
                raise Invalid(f"`export {what}` takes no --{name}.")
        if what == "pack" and out is None and sys.stdout.isatty():
            raise Invalid("The pack is a zip file. Name one with --out.")
        write_out(_chunks(what, options), out)


def _chunks(what: str, options: dict[str, Any]) -> Iterable[bytes]:
    viewer = named(User, options["user"]) if options["user"] else None
    if what == "cases":
        return files.cases(viewer, CasesQuery.of(options)).chunks
    if what == "trail":
        return files.entries(viewer, TrailQuery.of(options)).chunks
    if what == "pack":
        return files.pack(viewer, Period.of(options)).chunks
    files.note("config", None)
    return [whole_config().encode()]

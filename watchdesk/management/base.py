import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandParser
from django.db.models import Model

from common import memory
from common.errors import NotFound, Refusal
from trail import chain
from triage.formats.base import Format
from triage.intake.files import AlertFile
from triage.intake.times import DateOrder
from watchdesk import schema


class DeskCommand(BaseCommand):
    """Creates the schema on first use, and seals what it wrote, since no worker may be running."""

    requires_system_checks = []
    suppressed_base_arguments = {
        "--force-color",
        "--no-color",
        "--pythonpath",
        "--settings",
        "--traceback",
        "--verbosity",
        "--version",
    }
    writes = True

    def execute(self, *args: Any, **options: Any) -> None:
        memory.settle()
        self.prepare()
        with chain.sealing() if self.writes else nullcontext():
            super().execute(*args, **options)

    def prepare(self) -> None:
        schema.ensure()

    def say(self, progress: str) -> None:
        self.stderr.write(progress, style_func=str)


def write_out(chunks: Iterable[bytes], out: Path | None) -> None:
    if out is None:
        sys.stdout.buffer.writelines(chunks)
        return
    try:
        with out.open("wb") as file:
            file.writelines(chunks)
    except OSError as error:
        raise Refusal(f"Cannot write {out}: {error.strerror}.") from error


def add_address(parser: CommandParser) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="default: 127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="default: 8000")


def add_encoding(parser: CommandParser) -> None:
    parser.add_argument("--encoding", type=encoding, help="of the file, if not UTF-8")


def add_sheet(parser: CommandParser) -> None:
    parser.add_argument("--sheet", metavar="NAME", help="of a workbook with several tables")


def add_file(parser: CommandParser) -> None:
    """A file of alerts, and the options that settle what is ambiguous in one."""
    parser.add_argument("file", type=Path)
    parser.add_argument("--dates", choices=list(DateOrder), help="how to read 03/04/2026")
    add_encoding(parser)
    add_sheet(parser)


def alert_file(path: Path, format: Format, options: Mapping[str, Any]) -> AlertFile:
    return AlertFile(path, format, options["encoding"], options["dates"], options["sheet"])


@contextmanager
def progress_bar(doing: str, total: int) -> Iterator[Callable[[int], None]]:
    """On standard error. It yields the function that advances it."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=Console(stderr=True), redirect_stdout=False) as progress:
        yield partial(progress.advance, progress.add_task(doing, total=total))


def encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError as error:
        raise ValueError(name) from error
    return name


def named[Named: Model](model: type[Named], name: str) -> Named:
    found = model._default_manager.filter(
        is_active=True, **{getattr(model, "USERNAME_FIELD", "name"): name}
    )
    if not found:
        kind = model._meta.verbose_name
        raise NotFound(f"There is no {kind} {name!r}. Add it to the config, and run `apply`.")
    return found[0]

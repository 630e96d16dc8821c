"""Splits a file or a body into records: JSON, JSON Lines, a table or a workbook."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from pathlib import Path
from typing import IO

from triage.intake import documents, tables
from triage.intake.items import FENCE, RECORD_LIMIT, BadRecord, Parsed, Unreadable, quoted

WORKBOOKS = (".xlsx", ".xlsm")


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a file, gzipped or not. What goes wrong while reading it becomes `Unreadable`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with _naming(path):
        try:
            with opener(path, "rt", encoding=encoding or "utf-8-sig") as file:
                yield file
        except UnicodeError as error:
            raise Unreadable(
                f"It is not {encoding or 'UTF-8'} text. Save it as UTF-8 or .xlsx, or name its "
                "encoding with --encoding, such as cp1252 or utf-16."
            ) from error


def file_records(
    path: Path, header: tables.Header, encoding: str | None = None, sheet: str | None = None
) -> Iterator[Parsed | BadRecord]:
    if path.suffix.lower() not in WORKBOOKS:
        with open_text(path, encoding) as text:
            yield from records(text, header)
        return
    from triage.intake import workbooks

    with _naming(path):
        if header is None:
            raise Unreadable("This format is JSON, and cannot come as a workbook.")
        yield from workbooks.rows(path, header, sheet)


def records(text: IO[str], header: tables.Header) -> Iterator[Parsed | BadRecord]:
    lines = enumerate(iter(partial(text.readline, RECORD_LIMIT), ""), start=1)
    fence = []
    for number, line in lines:
        if line.startswith(FENCE):
            fence = [(number, line)]
        elif line.strip():
            break
    else:
        raise Unreadable("It is empty.")
    if line.lstrip().startswith(("{", "[")):
        return documents.read(line, number, text)
    if header is None:
        raise Unreadable(f"It is not JSON: it starts with {quoted(line)}.")
    return tables.read(chain(fence, [(number, line)], lines), header)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except (Unreadable, OSError, EOFError, zlib.error) as error:
        raise Unreadable(f"{path}: {getattr(error, 'strerror', None) or error}") from error

"""Splits a file or a body into records: JSON, JSON Lines or a table."""

import csv
import gzip
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import IO

from common.errors import Refusal
from common.text import shorten

SEPARATORS = ",;\t|"
# Exports put a title and details above the header.
HEADER_WITHIN_LINES = 30
RECORD_LIMIT = 10 * 1024 * 1024
csv.field_size_limit(RECORD_LIMIT)


class Unreadable(Refusal):
    """Nothing, or nothing further, can be read."""


@dataclass(slots=True)
class Parsed:
    place: str
    value: object
    oddity: str = ""


@dataclass(slots=True)
class BadRecord:
    place: str
    cause: str
    text: str


@contextmanager
def open_text(path: Path, encoding: str | None = None) -> Iterator[IO[str]]:
    """Open a file, gzipped or not. What goes wrong while reading it becomes `Unreadable`."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding=encoding or "utf-8-sig") as file:
            yield file
    except Unreadable as error:
        raise Unreadable(f"{path}: {error}") from error
    except UnicodeError as error:
        raise Unreadable(
            f"{path} is not {encoding or 'UTF-8'} text. Save it as UTF-8, or name its encoding "
            "with --encoding, such as cp1252 or utf-16."
        ) from error
    except (OSError, EOFError, zlib.error) as error:
        raise Unreadable(f"{path}: {getattr(error, 'strerror', None) or error}") from error


def records(text: Iterable[str], header: str | None) -> Iterator[Parsed | BadRecord]:
    """`header` names a column that a table must have. With None, only JSON is read."""
    lines = enumerate(text, start=1)
    head = list(islice(((number, line) for number, line in lines if line.strip()), 1))
    if not head:
        raise Unreadable("It is empty.")
    if head[0][1].lstrip().startswith(("{", "[")):
        return _json(chain(head, lines))
    if header is None:
        raise Unreadable(f"It is not JSON: it starts with {_quote(head[0][1])}.")
    return table(chain(head, lines), header)


def table(lines: Iterator[tuple[int, str]], header: str) -> Iterator[Parsed]:
    """The rows under the first line that has the column `header`, keyed by lower-case name."""
    above, separator, names = _find_header(lines, header)
    reader = csv.reader(
        (line for _, line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    start = above + 1
    try:
        for cells in reader:
            place, start = f"line {start}", above + reader.line_num + 1
            if not "".join(cells).strip():
                continue
            row = {name: cell for name, cell in zip(names, cells, strict=False) if name}
            oddity = ""
            if any(cell.strip() for cell in cells[len(names) :]):
                row["extra cells"] = separator.join(cells[len(names) :])
                oddity = f"the row has more cells than the header; is a {separator!r} unquoted?"
            yield Parsed(place, row, oddity)
    except csv.Error as error:
        raise Unreadable(f"line {start}: the row is not valid CSV ({error}).") from error


def _find_header(lines: Iterator[tuple[int, str]], header: str) -> tuple[int, str, list[str]]:
    first = ""
    for number, line in islice(lines, HEADER_WITHIN_LINES):
        first = first or line
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))
            names = [cell.strip().lower() for cell in cells]
            if header not in names:
                continue
            if twice := sorted({name for name in names if name and names.count(name) > 1}):
                raise Unreadable(f"line {number}: the column {twice[0]!r} is there twice.")
            # A lone column has no separator, so a comma in it is only a comma.
            return number, separator if len(names) > 1 else "\x1f", names
    raise Unreadable(
        f"No header has a {header!r} column. It starts with {_quote(first)}."
        if first
        else "It is empty."
    )


def _json(lines: Iterator[tuple[int, str]]) -> Iterator[Parsed | BadRecord]:
    first = next(lines)
    second = next(((number, line) for number, line in lines if line.strip()), None)
    rest = chain([first], [second] if second else [], lines)
    if second and (_is_whole(first[1]) or first[1][0] == second[1][0] == "{"):
        for number, line in rest:
            if line.strip():
                yield from _json_line(number, line)
        return
    gap = "\n" * (second[0] - first[0] - 1) if second else ""
    document = "\n" * (first[0] - 1) + next(rest)[1] + gap + "".join(line for _, line in rest)
    try:
        value = _decode(document)
    except ValueError as error:
        raise Unreadable(f"It is not valid JSON: {error}.") from error
    if isinstance(value, list):
        yield from (Parsed(f"record {n}", item) for n, item in enumerate(value, start=1))
    else:
        yield Parsed("record 1", value)


def _json_line(number: int, line: str) -> Iterator[Parsed | BadRecord]:
    place = f"line {number}"
    try:
        value = _decode(line)
    except ValueError as error:
        yield BadRecord(place, f"not valid JSON ({getattr(error, 'msg', error)})", line.strip())
    else:
        yield from (Parsed(place, item) for item in (value if isinstance(value, list) else [value]))


def _is_whole(line: str) -> bool:
    try:
        _decode(line)
    except ValueError:
        return False
    return True


def _integer(digits: str) -> int | str:
    # Python refuses to read or print a number of thousands of digits.
    return int(digits) if len(digits) <= 100 else digits


# Not strict: a raw tab or line break inside a string is a slip that should not cost the alert.
_decoder = json.JSONDecoder(parse_int=_integer, parse_constant=str, strict=False)
NESTING_LIMIT = 100


def _decode(text: str) -> object:
    too_deep = ValueError(f"it is nested more than {NESTING_LIMIT} deep")
    try:
        value = _decoder.decode(text)
    except RecursionError:
        raise too_deep from None
    if text.count("{") + text.count("[") > NESTING_LIMIT and _is_deeper(value, NESTING_LIMIT):
        raise too_deep
    return value


def _is_deeper(value: object, limit: int) -> bool:
    level = [value]
    for _ in range(limit):
        level = [
            child
            for each in level
            for child in (each.values() if isinstance(each, dict) else each)  # type: ignore[attr-defined]
            if isinstance(child, dict | list)
        ]
    return bool(level)


def _quote(line: str) -> str:
    return repr(shorten(line.strip(), 60))

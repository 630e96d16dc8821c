"""Finds a table's header, and gives the rows under it, keyed by lower-case name."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from statistics import median

from triage.formats import credentials
from triage.intake.items import FENCE, RECORD_LIMIT, Parsed, Unreadable, quoted

# The columns by any of which to know the header. With None, no table is read.
Header = frozenset[str] | None
# For a table of which nothing is known.
ANY_HEADER: frozenset[str] = frozenset()
SEPARATORS = ",;\t|"
# Exports put a title and details above the header.
HEADER_WITHIN_LINES = 30
# A row with nothing in it, or the line that a Markdown table has under its header.
EMPTY = re.compile(r"\s*|[\s:]*---[\s:-]*")
csv.field_size_limit(RECORD_LIMIT)


def read(lines: Iterator[tuple[int, str]], header: frozenset[str]) -> Iterator[Parsed]:
    top = list(islice(lines, HEADER_WITHIN_LINES))
    split = {sign: [_cells(line, sign) for _, line in top] for sign in SEPARATORS}
    found = {
        sign: at for sign in SEPARATORS if (at := find_header(split[sign], header)) is not None
    }
    if not found:
        raise no_header(header, next(line for _, line in top if not line.startswith(FENCE)))
    if header:
        separator = min(found, key=lambda sign: (found[sign], -len(split[sign][found[sign]])))
    else:
        separator = max(found, key=lambda sign: median(map(len, split[sign][found[sign] :])))
    index = found[separator]
    names, above = split[separator][index], top[index][0]
    is_fenced = any(line.startswith(FENCE) for _, line in top[:index])
    below = (line for _, line in chain(top[index + 1 :], lines))
    # A lone column has no separator, so a comma in it is only a comma.
    separator = separator if len(names) > 1 else "\x1f"
    return keyed(_rows(below, above, separator, is_fenced), names, f"line {above}")


def find_header(rows: Sequence[Sequence[str]], header: frozenset[str]) -> int | None:
    if header:
        for index, cells in enumerate(rows):
            # Where records were flattened into columns, the last part is the field's own name.
            if any({name, name.rpartition(".")[2]} & header for name in _names(cells)):
                return index
        return None
    widths = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    return next((n for n, width in enumerate(widths) if width > max(1, max(widths) * 0.6)), None)


def no_header(header: frozenset[str], first: str) -> Unreadable:
    wanted = f"a {' or '.join(map(repr, sorted(header)))} column" if header else "several columns"
    return Unreadable(f"No header has {wanted}. It starts with {quoted(first)}.")


def keyed(
    rows: Iterable[tuple[str, list[str]]], heading: Sequence[str], where: str
) -> Iterator[Parsed]:
    names = _names(heading)
    seen: set[str] = set()
    for name in filter(None, names):
        if name in seen:
            raise Unreadable(f"{where}: the column {name!r} is there twice.")
        seen.add(name)
    for place, cells in rows:
        if EMPTY.fullmatch("".join(cells)):
            continue
        # Exports that were joined end to end repeat their header.
        if (
            len(names) > 1
            and cells[-1].strip().lower() in (names[-1], "")
            and _names(cells) == names
        ):
            continue
        row = {name: cell for name, cell in zip(names, cells, strict=False) if name}
        oddity = ""
        if any(cell.strip() for cell in cells[len(names) :]):
            row["extra cells"] = ", ".join(cells[len(names) :])
            oddity = "the row has more cells than the header; is a separator unquoted?"
        yield Parsed(place, credentials.out_of_object(row), oddity)


def _rows(
    lines: Iterable[str], above: int, separator: str, is_fenced: bool
) -> Iterator[tuple[str, list[str]]]:
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start, is_outside = above + 1, False
    try:
        for cells in reader:
            place, start = f"line {start}", above + reader.line_num + 1
            if is_fenced and len(cells) == 1 and cells[0].startswith(FENCE):
                is_outside = not is_outside
            elif not is_outside:
                yield place, cells
    except csv.Error as error:
        raise Unreadable(f"line {start}: the row is not valid CSV ({error}).") from error


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True), [])


def _names(cells: Iterable[str]) -> list[str]:
    return [cell.lstrip("\ufeff").strip().lower().removeprefix("_source.") for cell in cells]

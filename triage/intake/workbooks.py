"""Reads the table in an .xlsx file, a row at a time."""

import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from datetime import date
from itertools import islice
from pathlib import Path
from typing import Any

import openpyxl

from triage.intake import tables
from triage.intake.items import Parsed, Unreadable

# A workbook's texts are all held in memory, however few of its rows are.
UNPACKED_LIMIT = 200 * 2**20
# Excel's own. A file can claim any row number, and the rows before it would be counted out.
MOST_ROWS = 1_048_576
# Likewise for columns. It is more than a workbook of the largest size can really hold.
MOST_CELLS = 20_000_000
# They are about styles and extensions, which are not read.
warnings.filterwarnings("ignore", module="openpyxl")


def rows(path: Path, header: frozenset[str], wanted: str | None) -> Iterator[Parsed]:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(part.file_size for part in archive.infolist()) > UNPACKED_LIMIT:
                raise Unreadable(
                    f"It unpacks to over {UNPACKED_LIMIT // 2**20} MB. Save it as CSV."
                )
        with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
            sheet, index = _find_table(book, header, wanted)
            below = islice(_cells(sheet), index, None)
            heading = next(below)
            numbered = ((f"row {n}", cells) for n, cells in enumerate(below, start=index + 2))
            yield from tables.keyed(numbered, heading, f"row {index + 1}")
    except Unreadable, OSError:
        raise
    except Exception as error:
        # openpyxl lets through whatever its XML parser or a missing part raises.
        raise Unreadable(f"It is not a workbook that can be read ({error}).") from error


def _find_table(book: Any, header: frozenset[str], wanted: str | None) -> tuple[Any, int]:
    sheets = [
        s for s in book.worksheets if (s.title == wanted if wanted else s.sheet_state == "visible")
    ]
    if not sheets:
        raise Unreadable(f"It has no sheet {wanted!r}, only {', '.join(book.sheetnames)}.")
    tops = [list(islice(_cells(sheet), tables.HEADER_WITHIN_LINES)) for sheet in sheets]
    found = [
        (sheet, index)
        for sheet, top in zip(sheets, tops, strict=True)
        if (index := tables.find_header(top, header)) is not None
    ]
    if not found:
        raise tables.no_header(header, next((", ".join(row) for row in tops[0] if row), ""))
    if len(found) > 1:
        names = ", ".join(repr(sheet.title) for sheet, _ in found)
        raise Unreadable(f"Several sheets have such a table: {names}. Name one with --sheet.")
    return found[0]


def _cells(sheet: Any) -> Iterator[list[str]]:
    # The size that a sheet declares is often wrong, and would cut or pad every row.
    sheet.reset_dimensions()
    cells = 0
    for row in islice(sheet.iter_rows(values_only=True), MOST_ROWS):
        if (cells := cells + len(row)) > MOST_CELLS:
            raise Unreadable(f"A sheet spans over {MOST_CELLS:,} cells. Save it as CSV.")
        yield [_text(value) for value in row]


def _text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)

"""Rows as CSV or JSON Lines, a batch at a time."""

import csv
import io
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Literal

from django.db.models import Model, QuerySet

from common.text import as_text

BATCH = 1_000
Row = dict[str, Any]
Format = Literal["csv", "jsonl"]


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    batches: Iterable[list[Row]]

    def chunks(self, format: Format) -> Iterator[bytes]:
        if format == "csv":
            # Without the mark, Excel does not read the file as UTF-8.
            yield _bytes("\ufeff" + _csv([self.columns]))
        for rows in self.batches:
            if format == "csv":
                yield _bytes(_csv([_cell(row[name]) for name in self.columns] for row in rows))
            else:
                yield _bytes(
                    "".join(f"{_json({c: row[c] for c in self.columns})}\n" for row in rows)
                )


def in_batches[M: Model](
    rows: QuerySet[M], describe: Callable[[list[M]], list[Row]]
) -> Iterator[list[Row]]:
    """By id, up to the last that there was at the start. Each batch is a query of its own, so no
    cursor stays open, and any thread may read the next.
    """
    after, last = 0, rows.model._default_manager.order_by("pk").values_list("pk", flat=True).last()
    # A walk by id can read the whole table to find a few rows. With no order, an index finds them.
    if len(few := list(rows.order_by().values_list("pk", flat=True)[: BATCH + 1])) <= BATCH:
        rows = rows.filter(pk__among=few)
    while batch := list(rows.filter(pk__gt=after, pk__lte=last or 0).order_by("pk")[:BATCH]):
        yield describe(batch)
        after = batch[-1].pk


def _csv(rows: Iterable[Sequence[object]]) -> str:
    text = io.StringIO()
    # Quoted, so that a spreadsheet which splits at semicolons cannot start a cell inside one.
    csv.writer(text, quoting=csv.QUOTE_NONNUMERIC).writerows(rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return _moment(value)
    if isinstance(value, list) and all(isinstance(part, str) for part in value):
        return as_text(", ".join(value))
    if isinstance(value, bool | dict | list):
        return _json(value)
    return as_text(value) if isinstance(value, str) else value


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, default=_moment)


def _moment(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat()


def _bytes(text: str) -> bytes:
    # Inside JSON, half a surrogate pair comes out as the escape that stands for it.
    return text.encode(errors="backslashreplace")

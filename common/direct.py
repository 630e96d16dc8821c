"""Runs SQL that is asked all the time. Through a cursor, most of its cost would be the cursor."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import Any

from django.db import connections


def rows(sql: str, parameters: Sequence[Any], *, keep_plan: bool = True) -> list[Any]:
    """What a SELECT finds."""
    db: Any = connections["default"]
    if not _is_ready(db):
        with db.cursor() as cursor:
            cursor.execute(sql, parameters)
            return list(cursor.fetchall())
    with db.wrap_database_errors:
        if db.vendor == "sqlite":
            return list(db.connection.execute(_for_sqlite(sql), parameters))
        return list(db.statements.run(sql, parameters, keep_plan).rows)


def changed(sql: str, parameters: Sequence[Any], *, keep_plan: bool = True) -> int:
    """How many rows a statement wrote."""
    db: Any = connections["default"]
    # SQLite's cursor stands in line for the writer's place.
    if db.vendor == "sqlite" or not _is_ready(db):
        with db.cursor() as cursor:
            cursor.execute(sql, parameters)
            return int(cursor.rowcount)
    with db.wrap_database_errors:
        return int(db.statements.run(sql, parameters, keep_plan).changed)


def with_marks(sql: str, marks: Iterator[str], *, percent: str = "%") -> str:
    """Each `%s` becomes the next of `marks`, and each `%%` becomes `percent`."""
    return re.sub("%[s%]", lambda found: next(marks) if found[0] == "%s" else percent, sql)


def _is_ready(db: Any) -> bool:
    """Else Django has first to connect or to log, or psycopg has statements under way."""
    db.validate_no_broken_transaction()
    db.close_if_health_check_failed()
    if db.connection is None or db.queries_logged:
        return False
    return db.vendor == "sqlite" or not db.connection.pgconn.pipeline_status


@lru_cache(maxsize=1_000)
def _for_sqlite(sql: str) -> str:
    return with_marks(sql, repeat("?"))

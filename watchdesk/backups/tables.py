"""A table's rows as JSON Lines, spelled the same whichever database they came from."""

import base64
import json
from collections.abc import Callable, Iterable, Iterator
from datetime import date, timedelta
from itertools import islice
from typing import Any
from uuid import UUID

from django.db import connections, models
from django.db.migrations.loader import MigrationLoader
from django.utils.duration import duration_iso_string

from common.bulk import Table

# A row may be a 10 MB dead letter.
BATCH = 200
# They say who is signed in and which workers are running, which a restored desk must not believe.
PASSING = {"django_session", "common_heartbeat"}
SPELLED = (models.DateField, models.DurationField, models.UUIDField)


def as_of(migrations: Iterable[tuple[str, str]]) -> dict[str, Table]:
    """By name, with the columns that they had after those migrations."""
    apps = MigrationLoader(None).project_state(list(migrations)).apps
    found = apps.get_models(include_auto_created=True)
    return {m._meta.db_table: m for m in found if m._meta.db_table not in PASSING}


def dump(table: Table) -> Iterator[bytes]:
    """The first line names the columns."""
    names = [field.attname for field in table._meta.concrete_fields]
    encode = json.JSONEncoder(separators=(",", ":"), default=_spell).encode
    rows = table._base_manager.order_by("pk").values_list(*names).iterator(BATCH)
    yield f"{encode(names)}\n".encode()
    while batch := list(islice(rows, BATCH)):
        yield "".join(f"{encode(row)}\n" for row in batch).encode()


def load(table: Table, lines: Iterator[bytes]) -> None:
    db = connections["default"]
    fields: list[Any] = [table._meta.get_field(name) for name in json.loads(next(lines))]
    readers = [(at, read) for at, field in enumerate(fields) if (read := _reader(field))]

    def rows() -> Iterator[list[Any]]:
        for row in map(json.loads, lines):
            for at, read in readers:
                row[at] = read(row[at])
            yield row

    name = db.ops.quote_name(table._meta.db_table)
    columns = ", ".join(db.ops.quote_name(field.column) for field in fields)
    with db.cursor() as cursor:
        # Django fills a few tables by itself, with ids that may not be the backup's.
        if table._base_manager.exists():
            cursor.execute(f"DELETE FROM {name}")
        if db.vendor == "sqlite":
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {name} ({columns}) VALUES ({marks})", rows())  # type: ignore[arg-type]
            return
        with db.wrap_database_errors, cursor.copy(f"COPY {name} ({columns}) FROM STDIN") as copy:
            for row in rows():
                copy.write_row(row)


def last_id(table: Table) -> int | None:
    """The highest ever given. The trail names rows that are gone, so none may be given twice."""
    if not (key := table._meta.auto_field):
        return None
    db, name = connections["default"], table._meta.db_table
    with db.cursor() as cursor:
        if db.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [name])
        else:
            sql = "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s)::regclass)"
            cursor.execute(sql, [name, key.column])
        last: int | None = cursor.fetchone()[0]
    return last


def continue_after(table: Table, last: int) -> None:
    db, name = connections["default"], table._meta.db_table
    with db.cursor() as cursor:
        if db.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [name])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [name, last])
        else:
            sql = "SELECT setval(pg_get_serial_sequence(%s, %s), %s)"
            cursor.execute(sql, [name, table._meta.pk.column, last])


def _spell(value: date | timedelta | UUID | bytes) -> str:
    if isinstance(value, date | UUID):
        return str(value)
    if isinstance(value, timedelta):
        return duration_iso_string(value)
    return base64.b64encode(value).decode()


def _reader(field: Any) -> Callable[[Any], Any] | None:
    db = connections["default"]
    if isinstance(field, models.JSONField):
        return lambda value: None if value is None and field.null else json.dumps(value)
    if isinstance(field, models.BinaryField):
        return lambda value: None if value is None else base64.b64decode(value)
    if isinstance(field, SPELLED):
        return lambda value: field.get_db_prep_save(field.to_python(value), db)
    return None

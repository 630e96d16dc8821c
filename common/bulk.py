"""Writes of many rows. The ORM spends several times the database's own cost on building these."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from django.db import connection, models

Row = Sequence[Any]


def insert(
    model: type[models.Model], fields: Sequence[str], rows: Iterable[Row], *, on_conflict: str = ""
) -> int:
    """Insert rows of values for `fields`, and return how many were written."""
    columns = ", ".join(_column(model, name) for name in fields)
    marks = ", ".join(["%s"] * len(fields))
    conflict = f" ON CONFLICT {on_conflict}" if on_conflict else ""
    sql = f"INSERT INTO {model._meta.db_table} ({columns}) VALUES ({marks}){conflict}"
    return _execute(sql, model, fields, rows)


def update(model: type[models.Model], fields: Sequence[str], rows: Iterable[Row]) -> None:
    """Set `fields` from rows of their values, each followed by its id."""
    key = _column(model, model._meta.pk.name)
    assignments = ", ".join(f"{_column(model, name)} = %s" for name in fields)
    _execute(
        f"UPDATE {model._meta.db_table} SET {assignments} WHERE {key} = %s", model, fields, rows
    )


def save(objects: Sequence[models.Model], fields: Sequence[str]) -> None:
    if objects:
        rows = ([*(getattr(each, name) for name in fields), each.pk] for each in objects)
        update(type(objects[0]), fields, rows)


def _column(model: type[models.Model], name: str) -> str:
    return f'"{model._meta.get_field(name).column}"'  # type: ignore[union-attr]


def _adapter(field: object) -> Callable[[Any], Any] | None:
    if isinstance(field, models.DateTimeField):
        return connection.ops.adapt_datetimefield_value
    if isinstance(field, models.JSONField):
        return json.dumps
    if isinstance(field, models.IntegerField) and field.choices:
        return int
    return None


def _execute(
    sql: str, model: type[models.Model], fields: Sequence[str], rows: Iterable[Row]
) -> int:
    adapted = [list(row) for row in rows]
    if not adapted:
        return 0
    for index, name in enumerate(fields):
        if adapt := _adapter(model._meta.get_field(name)):
            for row in adapted:
                row[index] = adapt(row[index])
    with connection.cursor() as cursor:
        cursor.executemany(sql, adapted)
        return int(cursor.rowcount)


def refresh_statistics() -> None:
    """After a large load, so that the planner does not treat full tables as empty ones."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA analysis_limit=1000")
        cursor.execute("ANALYZE")


def add_up(
    model: type[models.Model], keys: Sequence[str], total: str, changes: Mapping[Any, int]
) -> None:
    """Add each change to `total` in the row with its values for `keys`, which are unique."""
    columns = ", ".join(_column(model, name) for name in keys)
    both = f"({columns}) DO UPDATE SET {total} = {model._meta.db_table}.{total} + excluded.{total}"
    rows = ((*key, change) for key, change in changes.items() if change)
    insert(model, [*keys, total], rows, on_conflict=both)

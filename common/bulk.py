"""Writes of many rows. The ORM spends several times the database's own cost on building these.

PostgreSQL gets all the rows in one statement: by COPY, or as one JSON value where they are few or
may meet rows that are there. SQLite runs in our process, so it takes them one by one.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from datetime import UTC, datetime
from functools import cache, lru_cache
from itertools import chain, islice
from operator import attrgetter, itemgetter
from typing import Any

import orjson
from django.db import connections, models, transaction
from django.db.models.base import ModelState

from common import direct

Row = Sequence[Any]
Table = type[models.Model]
# In binary, a jsonb value is this byte and then its text.
JSONB_VERSION = b"\x01"
# Setting up a COPY costs as much as sending so many rows as JSON.
FEW = 20
NOT_IN_JSON = {"bytea", "interval"}
EACH_ROW = "FROM jsonb_array_elements(%s::jsonb) r"


def insert(
    model: Table, fields: Sequence[str], rows: Iterable[Row], *, on_conflict: str = ""
) -> int:
    """Insert rows of values for `fields`, and return how many were written."""
    rows = list(rows)
    if not on_conflict and _is_for_copy(model, tuple(fields), len(rows)):
        return _copy(model, tuple(fields), rows)
    return _execute(_insert, model, tuple(fields), rows, on_conflict)


def stream(model: Table, fields: Sequence[str], rows: Iterator[Row]) -> None:
    """Insert rows while the later ones are still being made, which must take no query."""
    first = list(islice(rows, FEW + 1))
    if _is_for_copy(model, tuple(fields), len(first)):
        _copy(model, tuple(fields), chain(first, rows))
    else:
        insert(model, fields, chain(first, rows))


def update(model: Table, fields: Sequence[str], rows: Iterable[Row]) -> None:
    """Set `fields` from rows of their values, each followed by its id."""
    _execute(_update, model, (*fields, model._meta.pk.name), rows, "")


@contextmanager
def updating(model: Table, fields: Sequence[str], rows: Iterable[Row]) -> Iterator[None]:
    """As `update`, with PostgreSQL at work while the block runs. It should make no query."""
    db = connections["default"]
    line = db.connection.pipeline() if db.vendor == "postgresql" else nullcontext()
    with db.wrap_database_errors, line:
        update(model, fields, rows)
        yield


def save(objects: Sequence[models.Model], fields: Sequence[str]) -> None:
    if objects:
        update(type(objects[0]), fields, map(attrgetter(*fields, "pk"), objects))


def new[Made: models.Model](model: type[Made], **values: Any) -> Made:
    """As `model(**values)`, by attribute names, in a tenth of the time. It sends no signal."""
    fixed, made = _defaults(model)
    instance = model.__new__(model)
    vars(instance).update(fixed, _state=ModelState(), **values)
    for name, default in made:
        vars(instance).setdefault(name, default())
    return instance


@cache
def _defaults(model: Table) -> tuple[dict[str, Any], list[tuple[str, Callable[[], Any]]]]:
    fields = model._meta.concrete_fields
    made = [field for field in fields if field.has_default() and callable(field.default)]
    return (
        {field.attname: field.get_default() for field in fields if field not in made},
        [(field.attname, field.default) for field in made],
    )


def number(objects: Sequence[models.Model]) -> None:
    """Give new objects their ids. Create them in the same transaction, before numbering more."""
    if not (objects := [each for each in objects if each.pk is None]):
        return
    table, db = objects[0]._meta.db_table, connections["default"]
    if db.vendor == "postgresql":
        sql = f"SELECT nextval('{table}_id_seq') FROM generate_series(1, %s::int)"
        ids: Iterable[int] = [pk for (pk,) in direct.rows(sql, [len(objects)])]
    else:
        sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = %s"
        [(last,)] = direct.rows(sql, [table])
        ids = range(last + 1, last + 1 + len(objects))
    for each, pk in zip(objects, ids, strict=True):
        each.pk = pk


def create(objects: Sequence[models.Model]) -> None:
    """Insert objects that have their ids."""
    if objects:
        names = [field.attname for field in objects[0]._meta.concrete_fields]
        insert(type(objects[0]), names, map(itemgetter(*names), map(vars, objects)))
        for each in objects:
            each._state.adding, each._state.db = False, "default"


def add_up(model: Table, keys: Sequence[str], total: str, changes: Mapping[Any, int]) -> None:
    """Add each change to `total` in the row with its values for `keys`, which are unique."""
    columns = ", ".join(_column(model, name) for name in keys)
    both = f"({columns}) DO UPDATE SET {total} = {model._meta.db_table}.{total} + excluded.{total}"
    rows = ((*key, change) for key, change in changes.items() if change)
    insert(model, [*keys, total], rows, on_conflict=both)


def _is_for_copy(model: Table, fields: tuple[str, ...], rows: int) -> bool:
    if not rows or connections["default"].vendor != "postgresql":
        return False
    return rows > FEW or not NOT_IN_JSON.isdisjoint(_kinds(model, fields))


def _copy(model: Table, fields: tuple[str, ...], rows: Iterable[Row]) -> int:
    columns = ", ".join(_column(model, name) for name in fields)
    db, kinds = connections["default"], _kinds(model, fields)
    sql = f"COPY {model._meta.db_table} ({columns}) FROM STDIN (FORMAT binary)"
    as_json = [index for index, kind in enumerate(kinds) if kind == "jsonb"]
    db.validate_no_broken_transaction()
    with db.cursor() as cursor, db.wrap_database_errors:
        with cursor.copy(sql) as copy:
            copy.set_types(["bytea" if kind == "jsonb" else kind for kind in kinds])
            for row in map(list, rows):
                for index in as_json:
                    row[index] = JSONB_VERSION + orjson.dumps(row[index], default=tuple)
                copy.write_row(row)
        return int(cursor.rowcount)


def _execute(
    statement: Callable[[Table, tuple[str, ...], str, str], str],
    model: Table,
    fields: tuple[str, ...],
    rows: Iterable[Row],
    on_conflict: str,
) -> int:
    if not (rows := list(rows)):
        return 0
    db = connections["default"]
    sql = statement(model, fields, on_conflict, db.vendor)
    if db.vendor == "postgresql":
        # The plan of an update depends on the table's size, so it is not kept.
        return direct.changed(sql, [_as_json(rows)], keep_plan=statement is _insert)
    adapted = list(map(list, rows))
    for index, adapt in _adapters(model, fields):
        for row in adapted:
            row[index] = adapt(row[index])
    with nullcontext() if db.in_atomic_block else transaction.atomic(), db.cursor() as cursor:
        cursor.executemany(sql, adapted)
        return int(cursor.rowcount)


@cache
def _insert(model: Table, fields: tuple[str, ...], on_conflict: str, vendor: str) -> str:
    columns, values = (_column(model, name) for name in fields), _values(model, fields, vendor)
    given = "VALUES ({})" if vendor == "sqlite" else f"SELECT {{}} {EACH_ROW}"
    return (
        f"INSERT INTO {model._meta.db_table} ({', '.join(columns)}) "
        + given.format(", ".join(values))
        + (f" ON CONFLICT {on_conflict}" if on_conflict else "")
    )


@cache
def _update(model: Table, fields: tuple[str, ...], _: str, vendor: str) -> str:
    values = _values(model, fields, vendor)
    *changes, key = (f"{_column(model, n)} = {v}" for n, v in zip(fields, values, strict=True))
    given = "" if vendor == "sqlite" else EACH_ROW
    return f"UPDATE {model._meta.db_table} SET {', '.join(changes)} {given} WHERE {key}"


def _values(model: Table, fields: tuple[str, ...], vendor: str) -> list[str]:
    if vendor == "sqlite":
        return ["%s"] * len(fields)
    return [
        f"r -> {at}" if kind == "jsonb" else f"(r ->> {at})::{kind}"
        for at, kind in enumerate(_kinds(model, fields))
    ]


@cache
def _kinds(model: Table, fields: tuple[str, ...]) -> list[str]:
    kinds = [_field(model, name).rel_db_type(connections["default"]) for name in fields]
    # A cast to varchar(n) would cut a value short without a word.
    return ["text" if kind.startswith("varchar") else kind for kind in kinds]


def _field(model: Table, name: str) -> Any:
    return model._meta.get_field(name)


def _column(model: Table, name: str) -> str:
    return f'"{_field(model, name).column}"'


@cache
def _adapters(model: Table, fields: tuple[str, ...]) -> list[tuple[int, Callable[[Any], Any]]]:
    found: list[tuple[int, Callable[[Any], Any]]] = []
    for index, field in enumerate(_field(model, name) for name in fields):
        if isinstance(field, models.DateTimeField):
            found.append((index, _as_sqlite_time))
        elif isinstance(field, models.JSONField):
            found.append((index, _as_json))
        elif isinstance(field, models.IntegerField) and field.choices:
            found.append((index, int))
    return found


def _as_json(value: object) -> str:
    return orjson.dumps(value, default=tuple).decode()


@lru_cache(maxsize=1_000)
def _as_sqlite_time(moment: datetime | None) -> str | None:
    return str(moment.astimezone(UTC).replace(tzinfo=None)) if moment else None

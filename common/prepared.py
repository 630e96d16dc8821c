"""Queries that nearly every request asks. Building and planning one costs several times its run.

    @prepared
    def _alerts(case_id: int, *, limit: int) -> QuerySet[Alert]:
        return Alert.objects.filter(case=case_id)[:limit]

A call gives a list. The function itself runs once for each connection, with blanks for its
positional arguments, so it may only hand those to filters, and must read nothing that can change.
Keyword arguments reach it as they are, and each set of them makes another statement.
"""

import inspect
from collections.abc import Callable, Sequence
from datetime import date, datetime
from functools import wraps
from typing import Any, get_args

from django.db import connections, models

from common import among, direct

# A larger number is no id, and SQLite refuses to be asked for one.
LAST_ID = models.BigIntegerField.MAX_BIGINT
FIELDS: dict[type, type[models.Field[Any, Any]]] = {
    int: models.BigIntegerField,
    str: models.TextField,
    date: models.DateField,
    datetime: models.DateTimeField,
}


def replanned[**P, Row](build: Callable[P, models.QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Keeps the SQL but not the plan, which a storm could outgrow in seconds."""
    return prepared(build, keep_plan=False)


def prepared[**P, Row](
    build: Callable[P, models.QuerySet[Any, Row]], *, keep_plan: bool = True
) -> Callable[P, list[Row]]:
    parameters = inspect.signature(build).parameters.values()
    kinds = [each.annotation for each in parameters if each.kind != each.KEYWORD_ONLY]

    @wraps(build)
    def ask(*values: Any, **shape: Any) -> list[Row]:
        db, key = connections["default"], (build, *shape.items())
        statements = vars(db).setdefault("_prepared", {})
        if key not in statements:
            blanks: Any = map(Blank, range(len(kinds)), kinds, strict=True)
            statements[key] = Statement(build(*blanks, **shape), db)
        rows: list[Row] = statements[key].rows(values, keep_plan)
        return rows

    return ask


class Blank(models.Expression):
    """Stands for a whole number, a text, a day, a time, or a collection of numbers or texts."""

    def __init__(self, place: int, kind: Any) -> None:
        self.place, self.is_many = place, bool(get_args(kind))
        super().__init__(FIELDS[get_args(kind)[0] if self.is_many else kind]())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]

    def filled(self, values: Sequence[Any], db: Any) -> Any:
        value = values[self.place]
        return among.sent(value) if self.is_many else self.output_field.get_db_prep_value(value, db)


class Statement:
    """Django's own code makes the objects, from rows that it takes for its compiler's."""

    def __init__(self, query: Any, db: Any) -> None:
        if any(isinstance(getattr(each, "rhs", None), date) for each in query.query.where.leaves()):
            raise TypeError("A prepared query would keep this time for good. Make it an argument.")
        self.query, self.db = query, db
        self.found: list[list[Any]] = []
        compiler = query.query.get_compiler(connection=db)
        sql, parameters = compiler.as_sql()
        self.blanks = [each for each in parameters if isinstance(each, Blank)]
        # A kept plan can use a partial index only if it sees the constants.
        self.sql = direct.with_marks(sql, map(self._mark, parameters), percent="%%")
        converters = compiler.get_converters([each[0] for each in compiler.select])
        compiler.get_converters = lambda _: converters
        compiler.execute_sql = lambda *_, **__: [self.found.pop()]
        query.query.get_compiler = lambda *_, **__: compiler

    def rows(self, values: Sequence[Any], keep_plan: bool) -> list[Any]:
        parameters = [blank.filled(values, self.db) for blank in self.blanks]
        if not (found := direct.rows(self.sql, parameters, keep_plan=keep_plan)):
            return []
        self.found.append(found)
        return list(self.query._iterable_class(self.query))

    def _mark(self, parameter: Any) -> str:
        if isinstance(parameter, Blank):
            return "%s"
        return str(self.db.schema_editor().quote_value(parameter)).replace("%", "%%")

"""`field__among=values`: like `in`, with the values sent as one parameter however many they are."""

from collections.abc import Iterable
from typing import Any

import orjson
from django.core.exceptions import EmptyResultSet
from django.db import models


class Among(models.Lookup):
    """For whole numbers or texts. Neither planner sees how many, so both take the index."""

    lookup_name = "among"
    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, parameters = self.process_lhs(compiler, connection)
        given: object
        if isinstance(self.rhs, models.Expression):
            given, are_texts = self.rhs, isinstance(self.rhs.output_field, models.TextField)
        elif values := list(self.rhs):
            given, are_texts = sent(values), isinstance(values[0], str)
        else:
            raise EmptyResultSet
        test = "IN (SELECT value FROM json_each(%s))"
        if connection.vendor == "postgresql":
            kind = "text" if are_texts else "bigint"
            test = f"= ANY(ARRAY(SELECT json_array_elements_text(%s::json)::{kind}))"
        return f"{column} {test}", [*parameters, given]


def sent(values: Iterable[int | str]) -> str:
    return orjson.dumps(list(values)).decode()

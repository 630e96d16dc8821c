"""`field__among=values`: like `in`, with the values sent as one parameter however many they are."""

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
        if not (values := list(self.rhs)):
            raise EmptyResultSet
        test = "IN (SELECT value FROM json_each(%s))"
        if connection.vendor == "postgresql":
            kind = "bigint" if isinstance(values[0], int) else "text"
            test = f"= ANY(ARRAY(SELECT json_array_elements_text(%s::json)::{kind}))"
        return f"{column} {test}", [*parameters, orjson.dumps(values).decode()]

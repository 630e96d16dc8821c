from typing import Any

from django.db import models


class Day(models.Func):
    """A time's date in UTC, spelled so that each database can index it."""

    function = "date"
    output_field = models.DateField()

    def as_postgresql(self, compiler: Any, connection: Any) -> Any:
        return self.as_sql(compiler, connection, template="date(timezone('UTC', %(expressions)s))")

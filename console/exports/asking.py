"""What an export is asked for, by page, API or command."""

import re
from collections.abc import Mapping
from datetime import date, datetime, time
from typing import Annotated, Any, Self

from django.db.models import Model, QuerySet
from django.utils.timezone import make_aware
from pydantic import AfterValidator, BaseModel, Field, ValidationError, model_validator

from common.errors import Invalid
from common.specs import explain
from console.exports.tables import Format
from triage.vocabulary import State

Day = Annotated[date, Field(ge=date(1970, 1, 1), le=date(9000, 1, 1))]


def _queue_name(given: str) -> str:
    if not re.fullmatch(r"[\w.@+-]*", given):
        raise ValueError("a queue's name has only letters, digits and . @ + - _")
    return given


class Period(BaseModel):
    """Whole days in the current time zone, both included."""

    queue: Annotated[str, Field(max_length=100), AfterValidator(_queue_name)] = ""
    since: Day | None = None
    until: Day | None = None

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        try:
            return cls.model_validate(
                {name: given[name] for name in cls.model_fields if given.get(name)}
            )
        except ValidationError as error:
            raise Invalid("; ".join(explain(error.errors())) + ".") from error

    @model_validator(mode="after")
    def in_order(self) -> Self:
        if self.since and self.until and self.until < self.since:
            raise ValueError("until must not come before since")
        return self

    @property
    def start(self) -> datetime | None:
        return make_aware(datetime.combine(self.since, time.min)) if self.since else None

    @property
    def end(self) -> datetime | None:
        return make_aware(datetime.combine(self.until, time.max)) if self.until else None

    def within[M: Model](self, rows: QuerySet[M], column: str) -> QuerySet[M]:
        limits = {f"{column}__gte": self.start, f"{column}__lte": self.end}
        return rows.filter(**{test: moment for test, moment in limits.items() if moment})

    def __str__(self) -> str:
        given = self.model_dump(mode="json", exclude_defaults=True)
        return "\n".join(f"{name}: {value}" for name, value in given.items())


class TrailQuery(Period):
    format: Format = "csv"


class CasesQuery(TrailQuery):
    state: State | None = None
    q: Annotated[str, Field(max_length=1_000)] = ""

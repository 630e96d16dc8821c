"""What the API's calls share: a mistyped name is refused, since ignoring it would hide the slip."""

from collections.abc import Collection, Iterable

from django.http import HttpRequest
from pydantic import BaseModel, ConfigDict, model_validator

from common.errors import Invalid


class Body(BaseModel):
    """A JSON object with no fields but those declared."""

    model_config = ConfigDict(extra="forbid")

    @model_validator(mode="before")
    @classmethod
    def _only_its_fields(cls, given: object) -> object:
        if not isinstance(given, dict):
            raise ValueError("it must be a JSON object")
        if fault := _unknown("field", given, cls.model_fields):
            raise ValueError(fault)
        return given


def require_known_parameters(request: HttpRequest, query: BaseModel) -> None:
    """django-ninja drops the others before `query` is made."""
    if fault := _unknown("parameter", request.GET, type(query).model_fields):
        raise Invalid(f"query: {fault}.")


def _unknown(kind: str, given: Iterable[str], known: Collection[str]) -> str:
    for name in given:
        if name not in known:
            return f"there is no {kind} {name[:100]!r}; it takes {', '.join(known) or 'none'}"
    return ""

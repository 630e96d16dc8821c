from typing import Literal, Self

from pydantic import Field, model_validator

from agents.mapper.contract import Choice, MappingDraft
from agents.models import Status
from agents.runtime.role import Contract, Part
from common import nesting


class Line(Part):
    # With no `skip` and no `secrets`: what is left out or removed is a person's to say.
    key: Literal[
        "records",
        "title",
        "time",
        "dates",
        "severity",
        "state",
        "entities",
        "id",
        "series",
        "link",
        "description",
    ]
    value_json: str = Field(max_length=5_000, description="The key's value, as JSON.")
    evidence: str = Field(min_length=1, max_length=300, description="What in the sample shows it.")
    is_guess: bool = Field(description="True if the sample cannot settle it.")


class ModelDraft(Contract):
    summary: str = Field(min_length=1, max_length=500, description="What you changed, and why.")
    lines: list[Line] = Field(description="The whole mapping. Empty if you abstain.")

    @model_validator(mode="after")
    def it_is_one_mapping(self) -> Self:
        if len({line.key for line in self.lines}) < len(self.lines):
            raise ValueError("give each key once.")
        if (self.status == Status.ABSTAINED) == bool(self.lines):
            raise ValueError("give either a mapping or the status `abstained`.")
        return self

    def as_draft(self) -> MappingDraft:
        """Raises ValueError for a value that is not JSON, or not what its key takes."""
        choices = [
            Choice(value=nesting.loads(line.value_json), **line.model_dump(exclude={"value_json"}))
            for line in self.lines
        ]
        return MappingDraft(
            status=Status.PARTIAL if any(each.is_guess for each in choices) else self.status,
            reason="model",
            summary=self.summary,
            choices=tuple(choices),
        )

from typing import Literal, Self

from pydantic import Field, model_validator

from agents.contracts import Answer
from triage.vocabulary import ReasonCode


class Matches(Answer):
    version: Literal[1] = 1
    # Rule name to version, for the rules that match every firing alert of the case.
    rules: dict[str, int] = Field(default_factory=dict)
    # Rule name to cause, for conditions that could not be evaluated.
    errors: dict[str, str] = Field(default_factory=dict)

    @model_validator(mode="after")
    def only_matching_rules_close(self) -> Self:
        allowed = {f"rule:{name}" for name in self.rules.keys() - self.errors.keys()}
        if any(c.code != ReasonCode.RULE or c.name not in allowed for c in self.closers):
            raise ValueError("only a rule that matched without error can ask to close")
        return self

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, model_validator

from agents.contracts import Answer
from agents.models import Status
from triage.formats.language import MappingSpec


class Choice(BaseModel):
    """One key of a mapping, and why it was chosen."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    key: str
    value: object
    evidence: str
    # The profile cannot settle it, so the approver must.
    is_guess: bool = False


class MappingDraft(Answer):
    version: Literal[1] = 1
    choices: tuple[Choice, ...] = ()

    @property
    def spec(self) -> MappingSpec:
        return MappingSpec.model_validate({each.key: each.value for each in self.choices})

    @model_validator(mode="after")
    def it_is_only_a_draft(self) -> Self:
        if self.closers:
            raise ValueError("the mapper closes nothing")
        if any(not choice.evidence for choice in self.choices):
            raise ValueError("every choice needs its evidence")
        if self.status == Status.ANSWERED and any(choice.is_guess for choice in self.choices):
            raise ValueError("an answer with a guess in it is partial")
        if self.status != Status.ABSTAINED and (self.spec.skip or self.spec.secrets):
            raise ValueError("only a person may have records skipped or fields removed")
        return self

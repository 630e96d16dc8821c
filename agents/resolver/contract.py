from typing import Literal, Self

from pydantic import Field, model_validator

from agents.contracts import Answer


class Resolution(Answer):
    version: Literal[1] = 1
    still_firing: int = Field(ge=0)
    # The most times that any one thing fired again after it had resolved.
    refires: int = Field(ge=0)

    @model_validator(mode="after")
    def nothing_closes_while_it_fires(self) -> Self:
        if self.closers and self.still_firing:
            raise ValueError("a case cannot be resolved while some of it still fires")
        return self

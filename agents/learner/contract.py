from typing import Literal, Self

from pydantic import Field, model_validator

from agents.contracts import Answer


class Recognition(Answer):
    version: Literal[1] = 1
    noise: int = Field(default=0, ge=0)
    real: int = Field(default=0, ge=0)
    # The separate occasions on which people have called it noise since they last called it real.
    occasions: int = Field(default=0, ge=0)
    # The latest of the cases that taught it.
    cases: tuple[int, ...] = ()

    @model_validator(mode="after")
    def one_verdict_never_suffices(self) -> Self:
        if self.closers and self.occasions < 2:
            raise ValueError("it takes two separate verdicts to ask to close")
        if any(not closer.is_learned or closer.written_for for closer in self.closers):
            raise ValueError("a pattern is a learned closer, written for no asset")
        return self

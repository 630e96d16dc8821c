from typing import Literal, Self

from pydantic import Field, model_validator

from agents.contracts import Answer
from agents.models import Status


class Routing(Answer):
    version: Literal[1] = 1
    # Ids of queues, best first.
    guesses: tuple[int, ...] = Field(default=(), max_length=3)
    threshold: float | None = None

    @model_validator(mode="after")
    def it_answers_only_when_sure_and_closes_nothing(self) -> Self:
        if self.closers:
            raise ValueError("a request is never closed as noise")
        sure = self.guesses and self.threshold is not None and self.confidence >= self.threshold
        if self.status == Status.ANSWERED and not sure:
            raise ValueError("it must be as sure as its threshold to answer")
        return self

"""What every agent is, and what every answer has."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from agents.models import Status
from triage.gate import Closer
from triage.models import Case


class Answer(BaseModel):
    """A finding as an agent gives it. Each agent's contract adds its own evidence."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    version: int
    status: Status
    reason: str = Field(min_length=1, max_length=40)
    summary: str = Field(min_length=1)
    confidence: float = Field(default=1.0, ge=0, le=1)
    # What the agent would have the gate consider.
    closers: tuple[Closer, ...] = Field(default=(), exclude=True)
    # What it wants handed back when the case is next judged.
    memo: dict[str, Any] | None = Field(default=None, exclude=True)

    @model_validator(mode="after")
    def only_a_full_answer_asks_to_close(self) -> Self:
        if self.closers and self.status != Status.ANSWERED:
            raise ValueError(f"a finding that is {self.status} cannot ask to close a case")
        return self


@dataclass(frozen=True)
class Agent[Input]:
    name: str
    question: str
    contract: type[Answer]
    # Reads what the agent may see of each case. A case left out is none of its business.
    gather: Callable[[Sequence[Case]], Mapping[int, Input]]
    # A pure function of that input.
    answer: Callable[[Input], Answer]
    # Without its full answer, no case closes.
    required: bool = False

    @cached_property
    def version(self) -> int:
        return int(self.contract.model_fields["version"].default)

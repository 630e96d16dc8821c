"""What the config file may say about agents, prices, budgets and runbook folders."""

from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from django.db.models import QuerySet
from pydantic import Field, field_validator, model_validator

from agents.models import Declaration
from agents.models.runbooks import STALE_AFTER
from common.prepared import prepared
from common.specs import Duration, Item, Name, Text

Money = Annotated[float, Field(ge=0, allow_inf_nan=False)]
ModelName = Annotated[str, Field(pattern=r"^[\w.:@/-]+$", max_length=100)]


class Declared(Item):
    kind: ClassVar[str]

    @classmethod
    def all(cls) -> dict[str, Self]:
        return {name: _read(cls, text) for name, text in _declarations(cls.kind)}


class ForQueues(Declared):
    # With none, every queue.
    queues: list[Name] | None = None

    def serves(self, queue: str) -> bool:
        return self.queues is None or queue in self.queues


class AgentSpec(Declared):
    """Changes the built-in agent of this name, or declares a specialist."""

    kind = "agent"
    model: ModelName | None = None
    # Added to the built-in instructions, which nothing can take away.
    instructions: Text | None = None
    # Tells a lead what a specialist is for.
    description: Text | None = None
    tools: list[Name] | None = None
    delegates: list[Name] | None = None
    steps: Annotated[int, Field(ge=1, le=50)] | None = None
    tokens: Annotated[int, Field(ge=1)] | None = None
    cost: Annotated[Money, Field(gt=0)] | None = None
    timeout: Duration | None = None


class PriceSpec(Declared):
    """For a million tokens, in whatever currency the desk counts in."""

    kind = "price"
    name: ModelName
    input: Money
    output: Money
    # Where these are not given, cached tokens cost as much as other input.
    cache_read: Money | None = None
    cache_write: Money | None = None


class BudgetSpec(ForQueues):
    """What these queues may spend together in a UTC day."""

    kind = "budget"
    tokens_a_day: Annotated[int, Field(ge=1)] | None = None
    cost_a_day: Annotated[Money, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def it_caps_something(self) -> Self:
        if not (self.tokens_a_day or self.cost_a_day):
            raise ValueError("give tokens_a_day, cost_a_day or both")
        return self


class FolderSpec(ForQueues):
    kind = "runbook"
    folder: Text
    stale_after: Duration = STALE_AFTER

    @field_validator("folder")
    @classmethod
    def the_same_for_every_process(cls, folder: str) -> str:
        if not Path(folder).is_absolute():
            raise ValueError("give the folder's full path, from /")
        return folder


@prepared
def _declarations(kind: str) -> QuerySet[Declaration, tuple[str, str]]:
    return Declaration.objects.filter(kind=kind).order_by("name").values_list("name", "spec_json")


@lru_cache(maxsize=1_000)
def _read(spec: Any, text: str) -> Any:
    return spec.model_validate_json(text)

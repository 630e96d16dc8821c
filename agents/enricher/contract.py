from typing import Literal, Self

from pydantic import Field, model_validator

from agents.contracts import Answer
from triage.assets import AssetFact
from triage.context import History
from triage.vocabulary import Criticality


class Enrichment(Answer):
    version: Literal[1] = 1
    assets: tuple[AssetFact, ...] = Field(min_length=1)
    history: History
    related: tuple[int, ...]

    @model_validator(mode="after")
    def it_only_describes(self) -> Self:
        if self.closers:
            raise ValueError("the enricher cannot ask to close a case")
        if any(not a.listed and a.criticality != Criticality.MEDIUM for a in self.assets):
            raise ValueError("an unlisted asset counts as medium")
        return self

from enum import StrEnum
from typing import Self

from pydantic import Field, model_validator

from agents.models import Status
from agents.runtime.citations import Citation
from agents.runtime.role import Contract, Part


class Class(StrEnum):
    NOISE = "noise"
    REAL = "real"
    EXPECTED = "expected"
    REQUEST = "request"
    UNCLEAR = "unclear"


class Passed(Part):
    option: str = Field(min_length=1, max_length=200)
    why_not: str = Field(min_length=1, max_length=500)


class Recommendation(Part):
    """What should be done next."""

    option: str = Field(min_length=1, max_length=200, description="The one next step.")
    why: str = Field(min_length=1, max_length=1_000)
    runbook: str = Field(description="The title of the runbook that it follows, or empty.")
    not_chosen: tuple[Passed, ...] = Field(min_length=1, max_length=5)
    action: str = Field(description="The name of one of the listed actions, or empty.")
    arguments_json: str = Field(description="That action's arguments as a JSON object, or empty.")


class Investigation(Contract):
    """What happened."""

    summary: str = Field(min_length=1, max_length=1_000, description="Two or three sentences.")
    classification: Class
    confidence: float = Field(ge=0, le=1, description="The chance that a person will agree.")
    evidence: tuple[Citation, ...] = Field(max_length=15)
    missing: tuple[str, ...] = Field(description="What you could not find out, and wanted to.")
    question: str = Field(max_length=500, description="One for a person to answer, or empty.")
    recommendation: Recommendation | None

    @property
    def advice(self) -> str:
        return "" if self.classification in (Class.UNCLEAR, Class.REQUEST) else self.classification

    @model_validator(mode="after")
    def it_claims_only_what_it_shows(self) -> Self:
        is_clear = self.classification != Class.UNCLEAR
        if self.status == Status.ANSWERED and not (is_clear and self.recommendation):
            raise ValueError("a full answer has a class and a recommendation.")
        if self.status == Status.ABSTAINED and (is_clear or self.recommendation):
            raise ValueError("one who abstains gives the class unclear, and no recommendation.")
        if is_clear and not self.evidence:
            raise ValueError("a class needs evidence.")
        if self.status == Status.PARTIAL and not (self.missing or self.question):
            raise ValueError("a partial answer says what is missing, or asks a question.")
        acts = self.recommendation and self.recommendation.action
        if acts and self.classification not in (Class.REAL, Class.REQUEST):
            raise ValueError("an action is only for a real case or a request.")
        return self

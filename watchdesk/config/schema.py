from collections import Counter
from datetime import UTC, date, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from approvals.definitions import Definition
from common.errors import Invalid
from common.specs import Duration, GroupName, Label, Name, Spec, Text
from triage import conditions
from triage.formats import FORMATS
from triage.models.desk import DEFAULT_AUDIT_RATE, DEFAULT_WINDOW
from triage.placing import LONGEST_CASE


def _sorted_set(names: list[str]) -> list[str]:
    return sorted(set(names))


def _lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


Moment = Annotated[datetime, AfterValidator(_utc)]
Groups = Annotated[list[GroupName], AfterValidator(_sorted_set)]
AssetName = Annotated[Text, Field(max_length=255)]
AssetNames = Annotated[list[AssetName], AfterValidator(_sorted_set)]


class Item(Spec):
    name: Name


class UserSpec(Item):
    groups: Groups = []
    service: bool = False
    full_name: Label = ""
    email: Label = ""


class QueueSpec(Item):
    analysts: Groups = []
    supervisors: Groups = []
    window: Annotated[Duration, Field(le=LONGEST_CASE)] = DEFAULT_WINDOW
    # Never zero: any automatic close must be one that could be drawn.
    audit_rate: float = Field(default=DEFAULT_AUDIT_RATE, ge=0.001, le=1)
    takes_requests: bool = False
    front_desk: bool = False


class SourceSpec(Item):
    format: str
    queue: Name

    @field_validator("format")
    @classmethod
    def known_format(cls, name: str) -> str:
        if name not in FORMATS:
            raise ValueError(f"there is no format {name!r}; there are {', '.join(FORMATS)}")
        return name


class AssetSpec(Item):
    name: AssetName
    criticality: Annotated[
        Literal["low", "medium", "high", "critical"], BeforeValidator(_lower)
    ] = "medium"
    owner: Label = ""
    aliases: AssetNames = []


class RuleSpec(Item):
    queue: Name
    when: Text
    owner: Name
    rationale: Text
    review_by: date | None = None
    starts_at: Moment | None = None
    ends_at: Moment | None = None
    critical_assets: AssetNames = []

    @field_validator("when")
    @classmethod
    def valid_condition(cls, text: str) -> str:
        try:
            conditions.check(text)
        except Invalid as refusal:
            raise ValueError(str(refusal)) from refusal
        return text

    @model_validator(mode="after")
    def it_stops_some_day(self) -> Self:
        if not (self.review_by or self.ends_at):
            raise ValueError("give review_by, or ends_at for a maintenance window")
        if self.starts_at and self.ends_at and self.ends_at <= self.starts_at:
            raise ValueError("ends_at must come after starts_at")
        return self


class ActionSpec(Definition, Item):
    queue: Name


class Config(Spec):
    users: list[UserSpec] = []
    queues: list[QueueSpec] = []
    sources: list[SourceSpec] = []
    assets: list[AssetSpec] = []
    rules: list[RuleSpec] = []
    actions: list[ActionSpec] = []

    @field_validator("*", mode="before")
    @classmethod
    def a_bare_heading_is_empty(cls, items: Any) -> Any:
        return [] if items is None else items

    @model_validator(mode="after")
    def names_are_unique(self) -> Self:
        for section, items in self:
            for name, times in Counter(item.name for item in items).items():
                if times > 1:
                    raise ValueError(f"{section}: {name} is there more than once")
        return self

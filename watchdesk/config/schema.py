from collections import Counter
from datetime import UTC, date, datetime, timedelta
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from agents import declared
from agents.investigator import triggers
from agents.tools.specs import ToolSpec
from approvals.definitions import Definition
from common.specs import Duration, FixedUrl, GroupName, Item, Label, Name, Spec, Text, Variable
from triage import conditions
from triage.formats import format_names, is_format
from triage.formats.language import MappingSpec
from triage.models.desk import DEFAULT_AUDIT_RATE, DEFAULT_CLAIM, DEFAULT_WINDOW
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


class UserSpec(Item):
    groups: Groups = []
    service: bool = False
    full_name: Label = ""
    email: Annotated[str, Field(pattern=r"^([^\s@,<>]+@[^\s@,<>]+)?$", max_length=254)] = ""
    callback: FixedUrl | None = None
    auditor: bool = False


class SsoGroupSpec(Item):
    # As the identity provider spells it.
    name: Annotated[Text, Field(max_length=255)]
    groups: Groups = []


class QueueSpec(Item):
    analysts: Groups = []
    supervisors: Groups = []
    auditors: Groups = []
    window: Annotated[Duration, Field(le=LONGEST_CASE)] = DEFAULT_WINDOW
    # Never zero: any automatic close must be one that could be drawn.
    audit_rate: float = Field(default=DEFAULT_AUDIT_RATE, ge=0.001, le=1)
    respond_within: dict[Literal["info", "low", "medium", "high", "critical"], Duration] = {}
    claim_lasts: Duration = DEFAULT_CLAIM
    takes_requests: bool = False
    front_desk: bool = False
    model: bool = True
    investigate_when: Annotated[Text, conditions.valid(triggers.EXAMPLE)] | None = None


class SourceSpec(Item):
    format: str
    queue: Name
    senders: Groups = []
    mapping: MappingSpec | None = None
    secret_env: Variable | None = None
    silent_after: Duration | None = None

    @field_validator("format")
    @classmethod
    def known_format(cls, name: str) -> str:
        if not is_format(name):
            raise ValueError(f"there is no format {name!r}; there are {', '.join(format_names())}")
        return name

    @model_validator(mode="before")
    @classmethod
    def a_mapping_needs_no_format(cls, given: Any) -> Any:
        has_mapping = isinstance(given, dict) and given.get("mapping")
        return {"format": "generic"} | given if has_mapping else given


class AssetSpec(Item):
    name: AssetName
    criticality: Annotated[
        Literal["low", "medium", "high", "critical"], BeforeValidator(_lower)
    ] = "medium"
    owner: Label = ""
    aliases: AssetNames = []


class RuleSpec(Item):
    queue: Name
    when: Annotated[Text, conditions.valid()]
    owner: Name
    rationale: Text
    review_by: date | None = None
    starts_at: Moment | None = None
    ends_at: Moment | None = None
    critical_assets: AssetNames = []

    @model_validator(mode="after")
    def it_stops_some_day(self) -> Self:
        if not (self.review_by or self.ends_at):
            raise ValueError("give review_by, or ends_at for a maintenance window")
        if self.starts_at and self.ends_at and self.ends_at <= self.starts_at:
            raise ValueError("ends_at must come after starts_at")
        return self


class ActionSpec(Definition, Item):
    queue: Name


class ChannelSpec(Item):
    queue: Name
    apprise_env: Variable | None = None
    pagerduty_env: Variable | None = None
    # A webhook's address, or PagerDuty's if not the usual one.
    url: FixedUrl | None = None
    secret_env: Variable | None = None
    page_from: Annotated[
        Literal["info", "low", "medium", "high", "critical"] | None, BeforeValidator(_lower)
    ] = None
    repeat: Annotated[Duration, Field(ge=timedelta(minutes=1))] = timedelta(minutes=10)

    @model_validator(mode="after")
    def one_way(self) -> Self:
        is_webhook = self.url and not self.pagerduty_env
        if sum(map(bool, [self.apprise_env, self.pagerduty_env, is_webhook])) != 1:
            raise ValueError("give one of apprise_env, pagerduty_env, or url for a webhook")
        if self.secret_env and not is_webhook:
            raise ValueError("secret_env is only for a webhook")
        if self.page_from and is_webhook:
            raise ValueError("pages go through Apprise or PagerDuty, not a webhook")
        if self.pagerduty_env and not self.page_from:
            raise ValueError("PagerDuty only pages, so give page_from")
        return self


class Config(Spec):
    users: list[UserSpec] = []
    sso_groups: list[SsoGroupSpec] = []
    queues: list[QueueSpec] = []
    sources: list[SourceSpec] = []
    assets: list[AssetSpec] = []
    rules: list[RuleSpec] = []
    actions: list[ActionSpec] = []
    channels: list[ChannelSpec] = []
    tools: list[ToolSpec] = []
    runbooks: list[declared.FolderSpec] = []
    agents: list[declared.AgentSpec] = []
    prices: list[declared.PriceSpec] = []
    budgets: list[declared.BudgetSpec] = []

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

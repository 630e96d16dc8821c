"""Each key of `Config` with its section, in the order in which they are applied."""

from typing import Any, get_args

from agents.declared import AgentSpec, BudgetSpec, PriceSpec
from common.specs import Item
from watchdesk.config import (
    agent_sections,
    outward_sections,
    people_sections,
    sections,
    triage_sections,
)
from watchdesk.config.schema import Config

SECTIONS: dict[str, sections.Section[Any]] = {
    "users": people_sections.Users(),
    "sso_groups": people_sections.SsoGroups(),
    "queues": triage_sections.Queues(),
    "sources": triage_sections.Sources(),
    "assets": triage_sections.Assets(from_table=False),
    "rules": triage_sections.Rules(),
    "actions": outward_sections.Actions(),
    "channels": outward_sections.Channels(),
    "tools": agent_sections.Tools(),
    "runbooks": agent_sections.Folders(),
    "agents": agent_sections.Declarations(AgentSpec),
    "prices": agent_sections.Declarations(PriceSpec),
    "budgets": agent_sections.Declarations(BudgetSpec),
}


def spec_of(key: str) -> type[Item]:
    spec: type[Item] = get_args(Config.model_fields[key].annotation)[0]
    return spec

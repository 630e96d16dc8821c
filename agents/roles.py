"""The model agents: the built-in ones, as the config changes them, and its own specialists."""

from dataclasses import replace

from agents.assistant import agent as assistant
from agents.declared import AgentSpec
from agents.investigator.agent import INVESTIGATOR, LEAD
from agents.mapper import model_agent as mapper
from agents.runtime.role import Role
from agents.second_opinion import agent as second_opinion
from agents.specialists import agent as specialists

BUILT_IN = {
    role.name: role
    for role in (
        INVESTIGATOR,
        LEAD,
        *specialists.BUILT_IN,
        assistant.ROLE,
        second_opinion.ROLE,
        mapper.ROLE,
    )
}


def cast() -> dict[str, Role]:
    roles, specs = dict(BUILT_IN), AgentSpec.all()
    for name, spec in specs.items():
        roles[name] = changed(roles.get(name) or replace(specialists.SPECIALIST, name=name), spec)
    if LEAD.name not in specs or specs[LEAD.name].delegates is None:
        everyone = [name for name, role in roles.items() if role.description]
        roles[LEAD.name] = replace(roles[LEAD.name], delegates=everyone)
    return roles


def changed(role: Role, spec: AgentSpec) -> Role:
    given = {name: value for name, value in spec if value is not None and name != "name"}
    if spec.instructions:
        given["instructions"] = f"{role.instructions}\n\nThis team adds:\n{spec.instructions}"
    if role.contract is not specialists.Report:
        given.pop("description", None)
    return replace(role, **given)

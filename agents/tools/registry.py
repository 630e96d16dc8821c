"""Which tools there are, and who may use which."""

import re
from functools import partial

from django.db.models import QuerySet

from accounts.models import User
from agents.models import ToolState
from agents.tools import builtin, outside, servers
from agents.tools.base import Scope, Tool
from agents.tools.specs import ToolSpec
from common.errors import Forbidden, NotFound
from common.prepared import prepared
from common.text import key_of, shorten
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from triage.models import Lookup

BUILT_IN = [tool.name for tool in builtin.TOOLS]
OWN_NAMES = {*BUILT_IN, "case", "finish", "pick_tools", "delegate", "post_note", "read_notes"}


def tools_for(scope: Scope) -> list[Tool]:
    """Those that are on, and that both the queue and the asker may use. All of them only read."""
    states = {state.name: state for state in _states()}
    tools = list(builtin.TOOLS)
    for spec in ToolSpec.all().values():
        if spec.serves(scope.queue.name) and all(map(spec.admits, scope.parties)):
            tools += tools_of(spec, states.get(spec.name))
    off = {name for name, state in states.items() if state.is_off}
    return [tool for tool in tools if tool.declared_as not in off]


@prepared
def _states() -> QuerySet[ToolState]:
    return ToolState.objects.all()


def tools_of(spec: ToolSpec, state: ToolState | None) -> list[Tool]:
    if server := spec.mcp:
        # The server's own word that a tool only reads counts for nothing.
        return [
            Tool(
                name_of(spec, each["name"]),
                shorten(each["description"] or each["name"], 1_000),
                {"type": "object"} | each["input"],
                partial(outside.ask_server, server, each["name"]),
                server=spec.name,
                timeout=server.timeout,
                concurrency=spec.concurrency,
            )
            for each in (state.listed if state else [])
            if each["name"] in spec.read_only
        ]
    about = (spec.name, spec.description or "", {"type": "object"} | spec.schema_in)
    if http := spec.http:
        call = partial(outside.query, http)
        return [Tool(*about, call, spec.output, timeout=http.timeout, concurrency=spec.concurrency)]
    return [Tool(*about, partial(outside.calculate, spec.calculate or ""), spec.output)]


def name_of(spec: ToolSpec, tool: str) -> str:
    """What the model calls one of a server's tools."""
    if not re.fullmatch(r"[A-Za-z0-9_-]{1,32}", tool):
        tool = f"{re.sub(r'[^A-Za-z0-9]', '_', tool)[:25]}_{key_of(tool)[:6]}"
    return f"{spec.name}__{tool}"


def switch(name: str, *, on: bool, actor: User) -> None:
    if not actor.is_superuser:
        raise Forbidden("Only an administrator switches a tool.")
    if name not in BUILT_IN and name not in ToolSpec.all():
        raise NotFound(f"There is no tool {name!r}.")
    with lifecycle.changing_cases():
        ToolState.objects.update_or_create({"is_off": not on}, name=name)
        # A tool may be switched off because it is wrong, so rules must not go by its answers.
        Lookup.objects.filter(tool=name).delete()
        servers.offer_writes()
        position = "on" if on else "off"
        trail.record(trail.draft(Event.TOOL_SWITCHED, actor=actor, name=name, position=position))

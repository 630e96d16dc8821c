"""Keeps the list of each MCP server's tools, and offers those that may write as actions."""

import json
import logging
import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from django.db.models import Q

from agents.models import ToolState
from agents.tools import outside
from agents.tools.base import ToolError, check_input
from agents.tools.specs import ToolSpec
from approvals import oversight, proposals
from approvals.definitions import Definition
from approvals.models import Action
from approvals.targets import Mcp
from common import clock
from common.text import key_of, shorten, storable
from triage import lifecycle
from triage.models import Queue

logger = logging.getLogger(__name__)

LIST_EVERY, AFTER_A_FAILURE = timedelta(minutes=10), timedelta(minutes=1)


def list_next() -> bool:
    """Ask one server that is due for its tools. Says whether there was any."""
    now = clock.now()
    due = Q(listed_at=None) | Q(listed_at__lte=now - LIST_EVERY)
    due |= Q(listed_at__lte=now - AFTER_A_FAILURE, error__gt="")
    for spec in ToolSpec.all().values():
        if spec.mcp is None:
            continue
        ToolState.objects.get_or_create(name=spec.name)
        if not ToolState.objects.filter(due, name=spec.name, is_off=False).update(listed_at=now):
            continue
        # If the declaration changes meanwhile, `forget` makes this match nothing.
        mine = ToolState.objects.filter(name=spec.name, listed_at=now)
        try:
            listed = outside.list_tools(spec.mcp)
        except ToolError as error:
            mine.update(error=storable(str(error)))
            return True
        listed, fault = _usable(spec, listed)
        with lifecycle.changing_cases(), oversight.watching():
            mine.update(listed_json=json.dumps(listed), error=storable(fault))
            offer_writes()
        return True
    return False


def forget(name: str) -> None:
    ToolState.objects.filter(name=name).update(listed_json="[]", listed_at=None, error="")


def offer_writes() -> None:
    """Make the servers' actions agree with their lists. Call it inside `changing_cases()`."""
    wanted = {action.name: action for action in _writes()}
    for action in Action.objects.filter(Q(server__gt="") | Q(name__in=wanted)):
        new = wanted.pop(action.name, None)
        if not action.server or (new is None and not action.is_active):
            continue
        if new is None or not action.is_active or new.definition_json != action.definition_json:
            proposals.void_all(action, "Its MCP tool has changed, or is gone.")
            action.is_active = new is not None
            action.definition_json = (new or action).definition_json
            action.save()
    Action.objects.bulk_create(wanted.values())


def _usable(spec: ToolSpec, listed: list[dict[str, Any]]) -> tuple[list[dict[str, Any]], str]:
    """All but the read-only tools that no model can be shown, and what is wrong with the list."""
    tools, faults = {tool["name"]: tool for tool in listed}, []
    for name in dict.fromkeys(spec.read_only):
        if name not in tools:
            faults.append(f"it has no tool {name!r}.")
            continue
        try:
            check_input(tools[name]["input"])
        except ValueError as error:
            del tools[name]
            faults.append(f"its tool {name!r} is left out: {shorten(str(error), 200)}.")
    return list(tools.values()), " ".join(faults)


def _writes() -> Iterator[Action]:
    states = ToolState.objects.filter(is_off=False).in_bulk()
    queues = list(Queue.objects.filter(is_active=True))
    for spec in ToolSpec.all().values():
        if spec.mcp is None or spec.name not in states:
            continue
        for tool in states[spec.name].listed:
            if tool["name"] in spec.read_only or not re.fullmatch(r"[\w.-]+", tool["name"]):
                continue
            names = [name for name in tool["input"].get("properties", {}) if name.isidentifier()]
            given = ", ".join(f"{name} = {{{name}}}" for name in names) or "no arguments"
            try:
                definition = Definition(
                    effect=f"Call {tool['name']} on {spec.name}, with {given}",
                    risk=shorten(storable(f"The server says: {tool['description']}"), 500),
                    arguments={"properties": {}} | tool["input"],
                    mcp=Mcp(tool=tool["name"], **spec.mcp.model_dump()),
                    proposers=spec.groups,
                    approval=spec.approval,
                )
            except ValueError as error:
                logger.warning("%s of %s cannot be proposed: %s", tool["name"], spec.name, error)
                continue
            for queue in queues:
                if spec.serves(queue.name):
                    name = f"{spec.name}.{tool['name']}@{queue}"
                    yield Action(
                        name=name if len(name) <= 100 else name[:90] + key_of(name)[:10],
                        queue=queue,
                        definition_json=definition.model_dump_json(),
                        server=spec.name,
                    )

"""Calls tools: arguments and answers checked, outside calls side by side and within their limit."""

import logging
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextvars import copy_context
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import InterfaceError, OperationalError

from agents.models import Slot
from agents.tools.base import Arguments, Scope, Tool, ToolError
from approvals.arguments import fault_in, validated
from common import bulk, clock, tracing
from common.errors import Invalid
from common.text import storable

logger = logging.getLogger(__name__)

# On top of the call's time-out, before the slot of a worker that died is free again.
GRACE = timedelta(seconds=10)


@dataclass(frozen=True)
class Outcome:
    data: object = None
    error: str = ""
    milliseconds: int = 0

    @property
    def is_empty(self) -> bool:
        return self.data in (None, "", [], {})


def call_all(
    wanted: Sequence[tuple[Tool, Arguments]], scope: Scope
) -> Iterator[tuple[int, Outcome]]:
    """Each outcome as it comes, with its place in `wanted`. A tool at its limit gives none."""
    with ThreadPoolExecutor(max(1, len(wanted))) as pool:
        calls = {}
        for place, (tool, arguments) in enumerate(wanted):
            if tool.concurrency and (slot := _take_slot(tool)):
                calls[pool.submit(copy_context().run, _call, tool, arguments, scope)] = place, slot
        for place, (tool, arguments) in enumerate(wanted):
            if not tool.concurrency:
                yield place, _call(tool, arguments, scope)
        for call in as_completed(calls):
            place, (name, until) = calls[call]
            Slot.objects.filter(name=name, held_until=until).update(held_until=clock.now())
            yield place, call.result()


def under_way() -> Counter[str]:
    """The calls that each declared tool has, across all workers."""
    held = Slot.objects.filter(held_until__gt=clock.now()).values_list("name", flat=True)
    return Counter(name.rpartition(":")[0] for name in held)


def _take_slot(tool: Tool) -> tuple[str, datetime] | None:
    now = clock.now()
    until = now + tool.timeout + GRACE
    names = [f"{tool.declared_as}:{number}" for number in range(tool.concurrency)]
    bulk.insert(Slot, ["name", "held_until"], [(n, now) for n in names], on_conflict="DO NOTHING")
    free = Slot.objects.filter(name__in=names, held_until__lte=now)
    for name in free.values_list("name", flat=True):
        if free.filter(name=name).update(held_until=until):
            return name, until
    return None


def _call(tool: Tool, arguments: Arguments, scope: Scope) -> Outcome:
    began, data, error = time.monotonic(), None, ""
    try:
        with tracing.span(f"execute_tool {tool.name}", scope.trace_id):
            validated(tool.input, arguments)
            data = tool.call(arguments, scope)
        if tool.output and not Outcome(data).is_empty and (fault := fault_in(tool.output, data)):
            raise ToolError(f"its answer does not fit its schema ({fault})")
    except (ToolError, Invalid) as refusal:
        data, error = None, storable(str(refusal))
    except InterfaceError, OperationalError:
        raise
    except Exception as crash:
        logger.exception("The tool %s broke off.", tool.name)
        data, error = None, f"it broke off with {type(crash).__name__}."
    return Outcome(data, error, round((time.monotonic() - began) * 1000))

"""The tools that one run has: describing them to the model, and answering its calls."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from functools import cache, cached_property
from typing import Any

from agents.models import Run, Step
from agents.runtime import runs, team, transcript
from agents.runtime.role import Contract, Role
from agents.runtime.transcript import Call
from agents.tools import calling, registry
from agents.tools.base import Scope, Tool, takes
from approvals.arguments import validated
from common.errors import Invalid
from common.text import shorten

FINISH, PICK = "finish", "pick_tools"
# Past about this many, models choose worse, and every step pays for every description.
DESCRIBED_AT_ONCE = 15
CALLS_A_TURN = 10
WHILE_TOOLS_ARE_BUSY = timedelta(seconds=1)


class Kit:
    def __init__(self, run: Run, role: Role, cast: Mapping[str, Role]) -> None:
        self.run, self.role, self.team = run, role, team.Team(run, role, cast)

    @cached_property
    def scope(self) -> Scope:
        return Scope.of(self.run)

    @cached_property
    def allowed(self) -> dict[str, Tool]:
        """Read afresh at each step, so that a switch or a lost right holds at once."""
        names = self.role.tools
        tools = registry.tools_for(self.scope)
        return {tool.name: tool for tool in tools if names is None or tool.declared_as in names}

    @property
    def must_pick(self) -> bool:
        return len(self.allowed) > DESCRIBED_AT_ONCE

    @property
    def in_hand(self) -> dict[str, Tool]:
        return {
            name: tool
            for name, tool in self.allowed.items()
            if not self.must_pick or name in self.run.picked or name in registry.OWN_NAMES
        }

    def described(self) -> list[dict[str, Any]]:
        # Only this one is strict: the API refuses a request whose strict schemas grow too large.
        finish = {
            "name": FINISH,
            "description": "Give your answer, and end the run.",
            "input_schema": _schema_of(self.role.contract),
            "strict": True,
        }
        tools = [(tool.name, tool.description, tool.shown_input) for tool in self.in_hand.values()]
        tools += [(name, *about) for name, about in self._own.items()]
        keys = ("name", "description", "input_schema")
        return [finish, *(dict(zip(keys, each, strict=True)) for each in tools)]

    def answer(self, calls: Sequence[Call]) -> None:
        """Store the answers that can be had now, and leave the run due when more can."""
        outside, handed = [], []
        for place, call in enumerate(calls):
            try:
                self._check(call, place)
            except Invalid as refusal:
                runs.record(self.run, transcript.error(call, str(refusal)))
                continue
            if call.tool == PICK:
                self._pick(call)
            elif call.tool == team.DELEGATE:
                handed.append(call)
            elif call.tool in self._own:
                runs.record(self.run, self.team.answer(call))
            else:
                outside.append(call)
        self.team.delegate(handed)
        if self._use(outside) < len(outside):
            runs.record(self.run)
            runs.release(self.run, after=WHILE_TOOLS_ARE_BUSY)
        elif handed:
            self.team.collect()
        else:
            runs.release(self.run)

    @cached_property
    def _own(self) -> dict[str, tuple[str, dict[str, Any]]]:
        if not self.must_pick:
            return self.team.tools()
        names = [name for name in self.allowed if name not in registry.OWN_NAMES]
        lines = [f"{name}: {shorten(self.allowed[name].description, 100)}" for name in names]
        most = DESCRIBED_AT_ONCE - len(self.allowed) + len(names)
        words = f"Pick up to {most} tools to use from now on, in place of any picked before:"
        schema = takes(names={"type": "array", "items": {"enum": names}, "maxItems": most})
        return self.team.tools() | {PICK: ("\n".join([words, *lines]), schema)}

    def _check(self, call: Call, place: int) -> None:
        if place >= CALLS_A_TURN:
            raise Invalid(f"Make at most {CALLS_A_TURN} calls at once. This one was not run.")
        if call.tool in self._own:
            validated(self._own[call.tool][1], call.arguments)
        elif call.tool not in self.in_hand:
            raise Invalid("This run has no such tool. It may be switched off, or be an action.")

    def _pick(self, call: Call) -> None:
        receipt = transcript.reply(call, "They are described to you now.")
        runs.record(self.run, receipt, picked=call.arguments["names"])

    def _use(self, calls: Sequence[Call]) -> int:
        """Returns how many were answered. The rest found their tool at its limit."""
        wanted = [(self.allowed[call.tool], call.arguments) for call in calls]
        if longest := max((tool.timeout for tool, _ in wanted), default=None):
            runs.hold(self.run, longest)
        answered = 0
        for place, outcome in calling.call_all(wanted, self.scope):
            runs.record(self.run, _step(calls[place], outcome))
            answered += 1
        return answered


@cache
def _schema_of(contract: type[Contract]) -> dict[str, Any]:
    from anthropic import transform_schema

    return transform_schema(contract)


def _step(call: Call, outcome: calling.Outcome) -> Step:
    if outcome.error:
        cause = f"The tool failed, so nothing is known either way: {outcome.error}"
        return transcript.error(call, cause, milliseconds=outcome.milliseconds)
    found = transcript.NO_RESULTS if outcome.is_empty else outcome.data
    return transcript.result(call, found, milliseconds=outcome.milliseconds)

"""A run's steps as the Messages API takes them."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from django.core.serializers.json import DjangoJSONEncoder

from agents.models import Kind, Step
from agents.runtime.masking import masked
from common.text import canonical

# About 4,000 tokens. A narrow tool needs no more, and ten such results still fit a run's budget.
RESULT_LIMIT = 12_000
NO_RESULTS = "No results. The tool worked, and found nothing."
THINKING = ("thinking", "redacted_thinking")


class Call(NamedTuple):
    id: str
    tool: str
    arguments: dict[str, Any]

    @property
    def identity(self) -> str:
        return json.dumps([self.tool, self.arguments], sort_keys=True)


def told(words: str) -> Step:
    return Step(kind=Kind.TOLD, content_json=canonical(masked(words)))


def result(call: Call, data: object, *, milliseconds: int = 0, kind: Kind = Kind.RESULT) -> Step:
    whole = json.dumps(data, cls=DjangoJSONEncoder, ensure_ascii=False)
    content = {"data": masked(json.loads(whole, parse_constant=str))}
    if len(text := json.dumps(content["data"], ensure_ascii=False)) > RESULT_LIMIT:
        note = f"Only {RESULT_LIMIT:,} of {len(whole):,} characters are shown. Ask for less."
        content = {"cut": note, "data": text[:RESULT_LIMIT]}
    return Step(
        kind=kind,
        call_id=call.id,
        tool=call.tool,
        arguments_json=json.dumps(call.arguments),
        content_json=json.dumps(content),
        milliseconds=milliseconds,
    )


def given(tool: str, data: object) -> Step:
    """A result that the run did not have to ask for."""
    return result(Call("", tool, {}), data)


def recalled(what: str, data: object) -> Step:
    return reply(Call("", what, {}), data)


def reply(call: Call, data: object) -> Step:
    return result(call, data, kind=Kind.REPLY)


def error(call: Call, cause: str, *, milliseconds: int = 0) -> Step:
    step = result(call, cause, milliseconds=milliseconds, kind=Kind.REPLY)
    step.is_error = True
    return step


def calls_in(step: Step) -> list[Call]:
    blocks = step.content if step.kind == Kind.MODEL and not step.is_error else []
    return [Call(b["id"], b["name"], b["input"]) for b in blocks if b["type"] == "tool_use"]


def unanswered(steps: Sequence[Step]) -> list[Call]:
    """The calls of the model's last turn that have no answer yet."""
    answered = set()
    for step in reversed(steps):
        if step.kind == Kind.MODEL:
            return [call for call in calls_in(step) if call.id not in answered]
        answered.add(step.call_id)
    return []


def text_of(step: Step) -> str:
    """What the model is sent for a step that is not its own."""
    if step.kind == Kind.TOLD:
        return str(step.content)
    label = {"id": step.label} if step.kind == Kind.RESULT else {}
    return json.dumps(label | {"tool": step.tool} | step.content, ensure_ascii=False)


def messages(steps: Sequence[Step], tools_since: int) -> list[dict[str, Any]]:
    """The API refuses thinking that was done with other tools: that up to step `tools_since`."""
    turns: list[dict[str, Any]] = []
    for step in steps:
        role = "assistant" if step.kind == Kind.MODEL else "user"
        blocks = [b for b in _blocks(step) if b["type"] not in THINKING or step.pk > tools_since]
        if not blocks:
            continue
        if not turns or turns[-1]["role"] != role:
            turns.append({"role": role, "content": []})
        turns[-1]["content"] += blocks
    for turn in turns:
        # The API wants a turn's results before any words.
        turn["content"].sort(key=lambda block: block["type"] != "tool_result")
    return turns


def _blocks(step: Step) -> list[dict[str, Any]]:
    if step.kind == Kind.MODEL:
        # The API refuses a blank text block, though it may send one.
        kept = [b for b in step.content if b["type"] != "text" or b["text"].strip()]
        return [] if step.is_error else kept
    if not step.call_id:
        return [{"type": "text", "text": text_of(step)}]
    block = {"type": "tool_result", "tool_use_id": step.call_id, "content": text_of(step)}
    return [block | {"is_error": step.is_error}]

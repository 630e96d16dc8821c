"""A lead and its specialists. Each has a run of its own, so any worker can take any of them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from agents.models import Kind, Run, RunState, Step
from agents.runtime import runs, transcript
from agents.runtime.role import Role
from agents.runtime.transcript import Call
from agents.tools.base import takes
from triage import lifecycle

DELEGATE, POST, READ = "delegate", "post_note", "read_notes"
# Counting the lead.
DEEPEST = 3
MOST_HELPERS = 10
WORDS = {"type": "string", "minLength": 1, "maxLength": 2_000}


class Team:
    def __init__(self, run: Run, role: Role, cast: Mapping[str, Role]) -> None:
        self.run, self.role, self.cast = run, role, cast

    def tools(self) -> dict[str, tuple[str, dict[str, Any]]]:
        tools = {}
        if self.run.parent_id:
            tools[POST] = "Tell the other specialists something they need.", takes(note=WORDS)
            tools[READ] = "Read what the other specialists have posted or concluded.", takes()
        if names := self._callable():
            words = (
                "Hand one narrow question to a specialist, who sees the case and nothing else of "
                "yours. Several calls at once run in parallel. The specialists:"
            )
            lines = [f"{name}: {self.cast[name].description}" for name in names]
            schema = takes(specialist={"enum": names}, question=WORDS)
            tools[DELEGATE] = "\n".join([words, *lines]), schema
        return tools

    def answer(self, call: Call) -> Step:
        if call.tool == POST:
            return transcript.reply(call, "Posted.")
        others = self.run.team().exclude(pk=self.run.pk).exclude(parent=None)
        posted = Step.objects.filter(run__in=others, tool=POST, is_error=False)
        notes = [
            {"from": agent, **json.loads(arguments)}
            for agent, arguments in posted.values_list("run__agent", "arguments_json")
        ]
        notes += [report(other) for other in others.filter(state=RunState.ENDED)]
        return transcript.reply(call, notes or "No results. Nobody has posted yet.")

    def delegate(self, calls: Sequence[Call]) -> None:
        run, top = self.run, self.run.root or self.run
        for call in calls:
            # The lock makes the count hold when specialists delegate side by side.
            with lifecycle.changing_cases():
                if run.children.filter(call_id=call.id).exists():
                    continue
                if top.helpers.count() >= (most := min(top.most_helpers, MOST_HELPERS)):
                    runs.record(run, transcript.error(call, f"This case gets {most} specialists."))
                    continue
                runs.record(run)
                case = top.steps.filter(kind=Kind.RESULT)[0]
                question = call.arguments["question"]
                runs.start(
                    self.cast[call.arguments["specialist"]],
                    [transcript.given(case.tool, case.content["data"]), transcript.told(question)],
                    task=question,
                    root=top,
                    parent=run,
                    call_id=call.id,
                    **{name: getattr(run, name) for name in INHERITED},
                )

    def collect(self) -> None:
        """Take in what specialists have returned. While any is out, the run holds no worker."""
        run = self.run
        # A specialist ends under the same lock, so its wake-up cannot fall between read and write.
        with lifecycle.changing_cases():
            waiting = {call.id: call for call in transcript.unanswered(runs.steps_of(run.pk))}
            children = list(run.children.filter(call_id__in=waiting))
            if any(child.is_working for child in children):
                runs.record(run, due_at=None)
                return
            runs.pass_on(run, *(transcript.reply(waiting[c.call_id], report(c)) for c in children))

    def _callable(self) -> list[str]:
        above, run = [], self.run
        for _ in range(DEEPEST):
            above.append(run.agent)
            if run.parent is None:
                break
            run = run.parent
        if len(above) >= DEEPEST or is_alone(self.run):
            return []
        return [name for name in self.role.delegates if name in self.cast and name not in above]


INHERITED = ("queue", "case", "asker", "is_private", "is_trial", "priority")


def is_alone(run: Run) -> bool:
    """Whether it is no specialist, and may call none."""
    return not (run.root or run).most_helpers


def report(helper: Run) -> dict[str, Any]:
    return {"from": helper.agent} | (helper.answer or {"failed": helper.summary})


def failures(run: Run) -> list[str]:
    """What the run's specialists left undone, whether or not it says so itself."""
    if is_alone(run):
        return []
    return [
        f"The {child.agent} gave no answer to “{child.task}” {child.summary}"
        for child in run.children.order_by("pk")
        if not child.answer
    ]

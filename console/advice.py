"""What the model agents, the runbooks and the lookups add to a case's page."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from accounts.models import User
from agents import selectors
from agents.assistant import agent as assistant
from agents.models import Run, Step
from agents.runbooks import search
from agents.runtime import citations, model
from agents.tools import lookups
from console.holdings import Holdings
from triage.models import Case


@dataclass
class Said:
    """A run's answer, with each citation joined to its result."""

    run: Run

    @cached_property
    def rows(self) -> list[dict[str, Any]]:
        evidence = (self.run.answer or {}).get("evidence", [])
        results = citations.results_of(self.run) if evidence else {}
        return [
            row | {"source": results[row["result"]], "other": results.get(row["disagrees_with"])}
            for row in evidence
        ]

    @cached_property
    def pause(self) -> model.Pause | None:
        return model.pause()

    @cached_property
    def collected(self) -> list[Step]:
        """What a run that gave no answer had found."""
        return [step for step in citations.results_of(self.run).values() if step.call_id]


@dataclass
class Advice:
    """Each part is read only if a template asks for it."""

    case: Case
    viewer: User
    has: Holdings

    @cached_property
    def has_model(self) -> bool:
        return self.case.queue.uses_model and model.is_on()

    @cached_property
    def latest(self) -> Said | None:
        return Said(run) if self.has.runs and (run := selectors.advice_on(self.case)) else None

    @cached_property
    def conversation(self) -> list[Said]:
        runs = assistant.conversation(self.case, self.viewer) if self.has.runs else []
        return list(map(Said, runs))

    @property
    def awaits_reply(self) -> bool:
        return any(each.run.is_working for each in self.conversation)

    @cached_property
    def runbook(self) -> search.Hit | None:
        return search.for_case(self.case) if self.has.runbooks else None

    @cached_property
    def lookups(self) -> list[lookups.Offer]:
        return lookups.offered(self.case, self.viewer) if self.has.tools else []

    @property
    def awaits_lookup(self) -> bool:
        return any(offer.known and offer.known.due_at for offer in self.lookups)

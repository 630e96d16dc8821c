"""Each answers one narrow question for a lead. None may classify the case or propose anything."""

from dataclasses import replace
from typing import Self

from pydantic import Field, model_validator

from agents.models import Run, Status
from agents.runtime import citations, team
from agents.runtime.citations import Citation
from agents.runtime.role import SMALL, Contract, Role

INSTRUCTIONS = """\
You are a specialist. A lead investigator has handed you one question about this case. Answer only \
that, briefly. Do not judge the case as a whole, and do not recommend anything."""


class Report(Contract):
    summary: str = Field(min_length=1, max_length=800, description="The answer, in brief.")
    evidence: tuple[Citation, ...] = Field(max_length=6)
    missing: tuple[str, ...] = Field(description="What you could not find out.")

    @model_validator(mode="after")
    def an_answer_has_evidence(self) -> Self:
        if self.status == Status.ANSWERED and not self.evidence:
            raise ValueError("a full answer needs evidence.")
        return self


def accept(run: Run, report: Report) -> Report:
    evidence, missing = citations.checked(run, report.evidence), team.failures(run)
    return report.model_copy(update={"evidence": evidence, "missing": (*report.missing, *missing)})


SPECIALIST = Role("specialist", Report, INSTRUCTIONS, accept, model=SMALL, steps=6, tokens=100_000)
BUILT_IN = [
    replace(
        SPECIALIST,
        name="historian",
        description="What else happened on these entities, and what people said of such cases.",
        tools=["related_alerts", "similar_cases"],
    ),
    replace(
        SPECIALIST,
        name="profiler",
        description="What a host, address or account is, from the assets and outside systems.",
    ),
    replace(
        SPECIALIST,
        name="librarian",
        description="What the runbooks say to check and to do.",
        tools=["search_runbooks"],
    ),
]

"""Answers "which queue?" for a request of which the router is unsure.

It may not move the request. A person at the front desk does, and the router learns from that.
"""

from typing import Self

from pydantic import Field, model_validator

from agents.models import Run, Status
from agents.runtime import runs, transcript
from agents.runtime.role import Contract, Role
from agents.tools import builtin
from common.errors import Invalid
from triage import requests
from triage.models import Case

INSTRUCTIONS = """\
Someone has asked the desk for something, and the router is unsure which queue should handle it. \
Name the one that fits best. The router's guesses come from where people sent similar words. \
If the request is too vague to place, ask its author one question."""


class Opinion(Contract):
    summary: str = Field(min_length=1, max_length=500, description="Why, in one sentence.")
    queue: str = Field(description="One of the listed queues, or empty.")
    confidence: float = Field(ge=0, le=1)
    question: str = Field(max_length=500, description="One for the requester, or empty.")

    @property
    def advice(self) -> str:
        return self.queue

    @model_validator(mode="after")
    def an_answer_names_a_queue(self) -> Self:
        if self.status == Status.ANSWERED and not self.queue:
            raise ValueError("a full answer names a queue.")
        return self


def is_for(case: Case) -> bool:
    return case.is_request and case.queue.is_front_desk and requests.destinations().exists()


def is_needed(case: Case) -> bool:
    """One that was drawn to check the router must get a person's own answer."""
    return case.request.chance >= 1


def start(case: Case, role: Role, *, is_trial: bool = False) -> Run:
    names = dict(requests.destinations().values_list("pk", "name"))
    brief = builtin.brief(case, hide_verdict=is_trial)
    del brief["queue"]
    guesses = [names[pk] for pk in case.request.guesses if pk in names]
    return runs.start(
        role,
        [
            transcript.given("case", brief),
            transcript.given("queues", {"all": list(names.values()), "router_guesses": guesses}),
            transcript.told("Which queue should handle this request?"),
        ],
        # In a trial the case has moved on, and its queue's runbooks would give the answer away.
        queue=(is_trial and requests.front_desk()) or case.queue,
        case=case,
        is_trial=is_trial,
        priority=case.priority,
    )


def accept(run: Run, opinion: Opinion) -> Opinion:
    if opinion.queue and not requests.destinations().filter(name=opinion.queue).exists():
        raise Invalid(f"No queue named {opinion.queue!r} takes requests.")
    return opinion


ROLE = Role("second-opinion", Opinion, INSTRUCTIONS, accept, tools=["search_runbooks"], steps=4)

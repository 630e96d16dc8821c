"""Answers "which queue?", from where people have sent earlier requests.

It may not close a request, judge whether it is worth doing, or name a queue that takes none.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from django.db.models import Max

from agents.contracts import Agent
from agents.models import Status
from agents.router import threshold
from agents.router.contract import Routing
from triage import requests
from triage.models import Case, Request, RoutingExample

if TYPE_CHECKING:
    from agents.router.classifier import Classifier, Guess


# Between fits, the threshold is set again after this many answers.
ANSWERS_A_THRESHOLD = 25


@dataclass
class Memory:
    """This process's fitted model. It is made from the database, so it can be lost at any time."""

    classifier: Classifier | None = None
    # The id of the newest example at the last fit, and at the last setting of the threshold.
    fitted_at: int = 0
    threshold_at: int = 0
    threshold: float | None = None


@dataclass(frozen=True)
class Facts:
    guess: Guess | None
    threshold: float | None
    names: dict[int, str]


memory = Memory()


def study() -> None:
    """Catch up with people's answers. It can take seconds, so call it outside any transaction."""
    newest = RoutingExample.objects.aggregate(id=Max("pk"))["id"]
    if newest is None:
        return
    # Slow to import and large, and a desk with no requests never needs it.
    from agents import semantic
    from agents.router import classifier

    if memory.classifier is None or classifier.is_refit_due(memory.fitted_at, newest):
        rows = RoutingExample.objects.filter(queue__in=requests.destinations()).order_by("-pk")
        latest = rows.values_list("text", "queue")[: classifier.MAX_EXAMPLES]
        embed = semantic.configured()
        examples = [classifier.Example(*row) for row in list(latest)[::-1]]
        unanswered = Request.objects.filter(sent_to__isnull=False, example=None).order_by("-pk")
        routed = list(unanswered.values_list("text", flat=True)[: classifier.MAX_ROUTED])[::-1]
        memory.classifier = classifier.Classifier(examples, embed=embed, routed=routed)
        memory.fitted_at = newest
    if (
        memory.fitted_at > memory.threshold_at
        or newest >= memory.threshold_at + ANSWERS_A_THRESHOLD
    ):
        memory.threshold, memory.threshold_at = threshold.threshold(_outcomes()), newest


def _outcomes() -> list[threshold.Outcome]:
    rows = Request.objects.filter(confidence__gt=0).order_by("-pk")[: threshold.WINDOW]
    return [
        # People correct only what was sent wrongly, so their word on those would skew the rate.
        threshold.Outcome(confidence, chance, None if sent or not answer else answer == guesses[0])
        for confidence, chance, guesses, sent, answer in list(
            rows.values_list("confidence", "chance", "guesses", "sent_to", "example__queue")
        )[::-1]
    ]


def gather(cases: Sequence[Case]) -> dict[int, Facts]:
    names = dict(requests.destinations().values_list("pk", "name"))
    texts = [case.request.text for case in cases]
    guesses = memory.classifier.guess(texts) if memory.classifier else [None] * len(cases)
    return {
        case.pk: Facts(guess, memory.threshold, names)
        for case, guess in zip(cases, guesses, strict=True)
    }


def answer(facts: Facts) -> Routing:
    guess, needed = facts.guess, facts.threshold
    if guess is None or not guess.queues or guess.queues[0] not in facts.names:
        summary = "People have not yet sent on enough requests to learn from."
        return Routing(status=Status.ABSTAINED, reason="unlearned", summary=summary, confidence=0)
    sure = needed is not None and guess.confidence >= needed
    bar = f"it sends on from {needed:.2f}" if needed is not None else "it sends nothing on yet"
    best = facts.names[guess.queues[0]]
    return Routing(
        status=Status.ANSWERED if sure else Status.PARTIAL,
        reason="sure" if sure else "unsure",
        summary=f"The best guess is {best}, with confidence {guess.confidence:.2f}; {bar}.",
        confidence=guess.confidence,
        guesses=tuple(queue for queue in guess.queues if queue in facts.names),
        threshold=needed,
    )


ROUTER = Agent("router", "Which queue?", Routing, gather, answer)

"""Answers "is this known noise?", from people's verdicts on the same signature in the same queue.

It may not decide that a case closes, nor how much confidence is enough; that is for the gate. It
never learns from what closed automatically, only from what a person answered.
"""

from functools import partial

from agents.contracts import Agent
from agents.learner.contract import Recognition
from agents.learner.facts import Facts, gather
from agents.learner.guards import Limits
from agents.models import Status
from triage import signatures
from triage.gate import Closer
from triage.vocabulary import ReasonCode

CASES_CITED = 10


def answer(facts: Facts) -> Recognition:
    case, pattern = facts.case, facts.pattern
    recognition = partial(
        Recognition,
        noise=len(pattern.noise),
        real=len(pattern.real),
        occasions=pattern.occasions,
        cases=tuple(lesson.case for lesson in pattern.taught[-CASES_CITED:] if lesson.case),
    )
    if pattern.occasions < 2:
        lately_real = pattern.taught[-1].is_real
        lack = "The last verdict was real." if lately_real else "One occasion is not enough."
        return recognition(
            status=Status.ABSTAINED,
            reason="last_was_real" if lately_real else "too_few_verdicts",
            summary=f"{pattern.reason} {lack}",
            confidence=0,
        )
    limits = Limits(facts)
    closer = Closer(
        code=ReasonCode.LEARNED,
        name=signatures.closer_name(case.title),
        reason=pattern.reason,
        confidence=pattern.confidence(case.key),
        objection=limits.objection(),
        until=limits.until(),
        holds_to=limits.most_alerts(),
    )
    return recognition(
        status=Status.ANSWERED,
        reason="known_noise",
        summary=pattern.reason,
        confidence=closer.confidence,
        closers=(closer,),
    )


LEARNER = Agent("learner", "Is this known noise?", Recognition, gather, answer)

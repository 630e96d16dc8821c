"""Answers "is this known noise?", from people's verdicts on the same signature in the same queue.

It may not decide that a case closes, nor how much confidence is enough; that is for the gate. It
never learns from what closed automatically, only from what a person answered.
"""

from collections.abc import Sequence
from datetime import timedelta

from agents.contracts import Agent
from agents.learner import guards
from agents.learner.contract import Recognition
from agents.learner.facts import Facts, Taught, gather
from agents.models import Status
from common.text import count
from triage import lessons, signatures
from triage.gate import Closer
from triage.vocabulary import ReasonCode

# Systems change. A verdict counts half after a month, and audits keep a live pattern's fresh.
HALF_LIFE = timedelta(days=30)
# How many noise verdicts one real verdict weighs. At 10, what is real on an entity once in 20
# times never closes there.
REAL_HERE, REAL_ELSEWHERE = 10, 3
CASES_CITED = 10


def answer(facts: Facts) -> Recognition:
    case, taught = facts.case, facts.lessons
    noise = [lesson for lesson in taught if not lesson.is_real]
    real = [lesson for lesson in taught if lesson.is_real]
    since = [lesson for lesson in noise if not real or lesson > real[-1]]
    occasions = len(lessons.occasions((lesson.at, lesson.by) for lesson in since))
    record = {
        "noise": len(noise),
        "real": len(real),
        "occasions": occasions,
        "cases": tuple(lesson.case for lesson in taught[-CASES_CITED:] if lesson.case),
    }
    reason = _reason(noise, len(taught))
    if occasions < 2:
        lately_real = bool(real) and not since
        lack = "The last verdict was real." if lately_real else "One occasion is not enough."
        return Recognition(
            status=Status.ABSTAINED,
            reason="last_was_real" if lately_real else "too_few_verdicts",
            summary=f"{reason} {lack}",
            confidence=0,
            **record,
        )
    confidence = _confidence(facts, noise, real)
    limits = guards.Limits(facts, noise)
    closer = Closer(
        code=ReasonCode.LEARNED,
        name=signatures.closer_name(case.title),
        reason=reason,
        confidence=confidence,
        objection=limits.objection(),
        until=limits.until(),
        holds_to=limits.most_alerts(),
    )
    return Recognition(
        status=Status.ANSWERED,
        reason="known_noise",
        summary=reason,
        confidence=confidence,
        closers=(closer,),
        **record,
    )


def _confidence(facts: Facts, noise: Sequence[Taught], real: Sequence[Taught]) -> float:
    """Laplace's rule of succession, over faded occasions, with each real verdict weighing more."""

    def weight(taught: Sequence[Taught]) -> float:
        times = lessons.occasions((lesson.at, lesson.by) for lesson in taught)
        return sum(0.5 ** max(0.0, (facts.now - at) / HALF_LIFE) for at in times)

    against = REAL_HERE * weight([each for each in real if each.key == facts.case.key])
    against += REAL_ELSEWHERE * weight([each for each in real if each.key != facts.case.key])
    support = weight(noise)
    return (support + 1) / (support + 2 + against)


def _reason(noise: Sequence[Taught], verdicts: int) -> str:
    if not noise:
        return f"Called real {count(verdicts, 'time')}, and never noise."
    last, hosts = noise[-1], len({lesson.key for lesson in noise})
    who = f"by {last.by__full_name or last.by__username}" if last.by else "in an imported history"
    return (
        f"Called noise {count(len(noise), 'time')} of {verdicts:,} on {count(hosts, 'host')}, "
        f"last {who} on {last.at.day} {last.at:%B}."
    )


LEARNER = Agent("learner", "Is this known noise?", Recognition, gather, answer)

"""Lays the investigator's "noise" before the gate, with all that speaks against trusting it.

A model can be talked into anything by the alert that it reads. So it closes only alerts worded like
ones that people called noise, only on evidence from outside the alert, and only on its record.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import F, QuerySet

from agents.contracts import Agent, Answer
from agents.investigator.contract import Class
from agents.models import Ending, Run, Status
from agents.runtime import citations, transcript
from common.prepared import replanned
from common.text import key_of, shorten
from triage import neighbours, signatures
from triage.gate import Closer
from triage.models import Alert, Case, Lesson
from triage.vocabulary import Guard, ReasonCode, State, Verdict

NAMES = ("investigator", "lead")
# With fewer agreeing verdicts, a model that is wrong one time in seven could have a clean record.
AGREEMENTS_NEEDED = 20
RECORD_LENGTH = 200
# One real case that it called noise weighs as much as so many agreements.
A_MISS_WEIGHS = 10
ALERTS_COMPARED = 200
# Longer names could spell an order.
LONGEST_NAME = 30


class Plea(Answer):
    version: Literal[1] = 1
    run: int


@dataclass(frozen=True)
class Facts:
    case: Case
    run: Run
    agreed: int
    missed: int
    is_near_real: bool
    is_familiar: bool


def gist(case: Case) -> dict[str, object]:
    """What a run's word on the case rests on."""
    stamp = key_of(case.severity, case.entities, case.title_values)
    return {"stamp": stamp, "holds_to": max(10, 2 * case.alert_count)}


def asks_to_close(run: Run) -> bool:
    is_whole = run.reason == Ending.FINISHED and run.status == Status.ANSWERED
    if not is_whole or run.advice != Class.NOISE or run.revisions:
        return False
    doubts = run.answer["missing"] or run.answer["question"]
    return not doubts and not any(row["disagrees_with"] for row in run.answer["evidence"])


def cites_more_than_the_alert(run: Run) -> bool:
    results = citations.results_of(run)
    return any(
        step.tool not in ("case", "actions") and step.content["data"] != transcript.NO_RESULTS
        for step in (results[row["result"]] for row in run.answer["evidence"])
    )


def is_familiar(case: Case) -> bool:
    """Whether its alerts, with those that came after the run, have no word new to people."""
    taught = Lesson.objects.filter(pattern=case.pattern).order_by("-at")
    if taught.filter(is_real=True).exists():
        return False
    noise = Alert.objects.filter(case__in=list(taught.values_list("case", flat=True)[:50]))
    known = _words(noise)
    return (
        bool(known) and case.alert_count <= ALERTS_COMPARED and _words(case.alerts.all()) <= known
    )


def record(queue_id: int, edition: str) -> tuple[int, int]:
    """Of the cases that it called noise before a person answered: how many agreed, and not."""
    runs = Run.objects.filter(
        queue=queue_id,
        edition=edition,
        advice=Class.NOISE,
        is_trial=False,
        case__verdict_at__gte=F("answered_at"),
    )
    said = dict(runs.order_by("-pk").values_list("case", "case__verdict")[:RECORD_LENGTH])
    verdicts = list(said.values())
    return verdicts.count(Verdict.NOISE), verdicts.count(Verdict.REAL)


@replanned
def _investigations(case_ids: Collection[int]) -> QuerySet[Run]:
    return Run.objects.filter(case__among=case_ids, agent__in=NAMES, is_trial=False).order_by("pk")


def gather(cases: Sequence[Case]) -> dict[int, Facts]:
    seen = {case.pk: case for case in cases if case.state != State.NEW and not case.verdict}
    if not seen:
        return {}
    latest = {run.case_id or 0: run for run in _investigations(seen)}
    pleas = {
        pk: run
        for pk, run in latest.items()
        if not run.is_working
        and run.queue_id == seen[pk].queue_id
        and asks_to_close(run)
        and run.memo["stamp"] == gist(seen[pk])["stamp"]
        and seen[pk].alert_count <= run.memo["holds_to"]
    }
    if not pleas:
        return {}
    reals = neighbours.reals_near([seen[pk] for pk in pleas])
    records = {key: record(*key) for key in {(r.queue_id, r.edition) for r in pleas.values()}}
    facts = {}
    for pk, run in pleas.items():
        case, (agreed, missed) = seen[pk], records[run.queue_id, run.edition]
        is_near = any(real.casts_doubt_on(case, is_routine=False) for real in reals[run.queue_id])
        # Comparing words is dear, and decides nothing before it has a record.
        may_close = agreed >= AGREEMENTS_NEEDED and cites_more_than_the_alert(run)
        facts[pk] = Facts(case, run, agreed, missed, is_near, may_close and is_familiar(case))
    return facts


def answer(facts: Facts) -> Plea:
    run, earned = facts.run, (facts.agreed + 1) / (facts.agreed + 2 + A_MISS_WEIGHS * facts.missed)
    objections = {
        Guard.NO_RECORD: facts.agreed < AGREEMENTS_NEEDED,
        Guard.NEW_WORDING: not facts.is_familiar,
        Guard.NEAR_REAL: facts.is_near_real,
        # A source that says when it ends would otherwise fire on unseen.
        Guard.LASTING: facts.case.has_state,
    }
    closer = Closer(
        code=ReasonCode.MODEL,
        name=run.edition,
        reason=f"The model {run.model} found it to be noise: {shorten(run.summary, 600)}",
        confidence=min(run.answer["confidence"], earned),
        objection=next((guard for guard, applies in objections.items() if applies), None),
    )
    return Plea(
        status=Status.ANSWERED,
        reason="asks_to_close",
        summary=closer.reason,
        confidence=closer.confidence,
        closers=(closer,),
        run=run.pk,
    )


def _words(alerts: QuerySet[Alert]) -> set[str]:
    words: set[str] = set()
    for text, entities in alerts.order_by("-pk").values_list("original", "entities")[
        :ALERTS_COMPARED
    ]:
        text = text.casefold()
        for _, value in entities:
            if len(value) <= LONGEST_NAME and " " not in value:
                text = text.replace(value.casefold(), " ")
        # The original is ASCII, so other scripts are escapes, which must not pass for numbers.
        words.update(re.findall(r"\\u\w{4}", text))
        words.update(re.findall(r"[a-z]{2,}", signatures.VARIABLE.sub(" ", text)))
    return words


INVESTIGATOR = Agent("investigator", "What happened?", Plea, gather, answer)

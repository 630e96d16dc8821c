"""Answers "what happened?" and "what should be done?", for a case that the gate left open.

It may not close a case, approve anything, or call anything that writes. It reads only the case's
own queue, because all who work that queue will read its answer.
"""

from dataclasses import replace

from agents.investigator import closer, proposing
from agents.investigator.contract import Class, Investigation
from agents.models import Run, RunState, Status
from agents.runtime import citations, runs, team
from agents.runtime.role import STRONG, Role
from common.errors import Invalid
from triage import lifecycle

INSTRUCTIONS = """\
An analyst is about to open this case. Collect the context that they would otherwise have to look \
up, and draft their next step.

Classes: `noise`, nothing is wrong; `real`, something is wrong and needs a person; `expected`, it \
is true but fine this once; `request`, for a person's request; `unclear`. Calling a real case \
noise is by far the worst error. Having found nothing is weak evidence that nothing is there.

Check the asset, what else happened on the same entities, and what people said of similar cases. \
Where two sources disagree, give that a row and name both. Follow the runbook if one fits, and say \
so if you depart from it. Name the other reasonable options, and why not them.

Name an action only if the evidence calls for it now, and take its arguments from the evidence. \
People will be asked to approve it. Ask a question only if its answer would change your advice."""

LEADING = """\
This case is hard or critical, so you have specialists. Hand them the parts that need digging, all \
at once, each as one narrow question; do the quick parts yourself. Merge what they return, citing \
the results that they cite, with their quotes. Put what they could not answer under `missing`."""


def accept(run: Run, answer: Investigation) -> Investigation:
    assert run.case
    if (answer.classification == Class.REQUEST) != run.case.is_request and (
        answer.classification != Class.UNCLEAR
    ):
        raise Invalid("The class `request` is for requests, and only that or `unclear` fits one.")
    changes: dict[str, object] = {"evidence": citations.checked(run, answer.evidence)}
    if failed := team.failures(run):
        status = Status.PARTIAL if answer.status == Status.ANSWERED else answer.status
        changes |= {"missing": (*answer.missing, *failed), "status": status}
    answer = answer.model_copy(update=changes)
    if advice := answer.recommendation:
        if advice.runbook and advice.runbook not in _runbooks_read(run):
            raise Invalid(f"No result has a runbook titled {advice.runbook!r}.")
        proposing.follow(run, answer, advice)
    return answer


def conclude(run: Run) -> None:
    if run.proposal and run.proposal.is_pending:
        runs.change(run, state=RunState.WAITING.value)
    if closer.asks_to_close(run) or (run.case and run.case.guard):
        lifecycle.judge_again(lifecycle.waiting().filter(pk=run.case_id or 0))


def _runbooks_read(run: Run) -> set[str]:
    found = (s.content["data"] for s in citations.results_of(run).values() if "runbook" in s.tool)
    hits = (hit for hits in found if isinstance(hits, list) for hit in hits)
    return {hit.get("runbook", "") for hit in hits if isinstance(hit, dict)}


INVESTIGATOR = Role("investigator", Investigation, INSTRUCTIONS, accept, conclude)
LEAD = replace(
    INVESTIGATOR,
    name="lead",
    instructions=f"{INSTRUCTIONS}\n\n{LEADING}",
    model=STRONG,
    # Twice one agent's, since it covers the specialists too.
    tokens=600_000,
)

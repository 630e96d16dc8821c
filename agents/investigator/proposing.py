"""Puts a recommended action to its approvers, and carries on from their decision."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import AGENT_PREFIX, User
from agents.investigator.contract import Investigation, Recommendation
from agents.models import Run, RunState, Status
from agents.models.runs import under_way
from agents.runtime import runs, transcript
from agents.runtime.masking import MASK
from approvals import policies, proposals, selectors, terms
from approvals.models import Action, Choice, Proposal, State
from common import clock, nesting
from common.errors import Conflict, Invalid, Refusal
from common.prepared import prepared
from common.text import key_of
from common.wake import wake
from triage import lifecycle
from triage.models import Case
from triage.vocabulary import Verdict

REVISIONS = 2
# Enough to look something up and answer again, with one correction.
STEPS_A_REVISION = 4
# The longest that a preview may take.
PREVIEW_TIME = timedelta(seconds=10)
ACTIONS_LISTED = 40
REJECTED = (
    "A person rejected your proposal; their words are above. Finish again: with a different "
    "action or arguments if their words point to one, and otherwise with no action."
)


def account() -> User:
    defaults = {"is_service": True, "full_name": "The investigator", "password": "!"}
    return User.objects.get_or_create(defaults, username=f"{AGENT_PREFIX}investigator")[0]


def actions_in(case: Case) -> list[dict[str, Any]]:
    return [
        {"name": action.name, "can_be_undone": action.definition.undo is not None}
        | action.definition.model_dump(include={"effect", "risk", "arguments"}, exclude_none=True)
        for action in _actions(case.queue_id)
    ]


@prepared
def _actions(queue_id: int) -> QuerySet[Action]:
    actions = Action.objects.filter(queue=queue_id, is_active=True)
    return actions.order_by("server", "name")[:ACTIONS_LISTED]


def arguments_of(advice: Recommendation) -> dict[str, Any]:
    try:
        arguments = nesting.loads(advice.arguments_json or "{}")
    except ValueError:
        arguments = None
    if not isinstance(arguments, dict):
        raise Invalid("arguments_json is not a JSON object.")
    return arguments


def follow(run: Run, answer: Investigation, advice: Recommendation) -> None:
    """Check the action, and propose it where agents may. Otherwise it stays a draft for a person.

    A run that resumes here gets the same proposal again.
    """
    if not advice.action:
        return
    action = Action.objects.filter(name=advice.action, queue=run.queue_id, is_active=True).first()
    if action is None:
        raise Invalid(f"There is no action {advice.action!r} in this queue.")
    arguments = arguments_of(advice)
    same = action.proposals.filter(arguments_json=terms.check(action.definition, arguments))
    if MASK in advice.arguments_json:
        raise Invalid("An argument holds a masked secret.")
    if same.filter(case=run.case_id, state=State.REJECTED).exists() and not run.is_trial:
        raise Invalid("People have already rejected exactly this.")
    agent = account()
    if run.is_trial or answer.status != Status.ANSWERED or not selectors.may_propose(agent, action):
        return
    if run.case and run.case.is_closed:
        return
    key = f"run {run.pk}, revision {run.revisions}"
    under_way = Q(state=State.PENDING) | Q(case=run.case_id)
    if same.filter(under_way).exclude(request_key=key_of(key)).exists():
        return
    runs.hold(run, PREVIEW_TIME)
    try:
        proposal = proposals.propose(
            actor=agent,
            action=action.name,
            arguments=arguments,
            reason=f"Written by a model ({run.model}). {answer.summary}\n\n{advice.why}",
            case_id=run.case_id,
            request_key=key,
        )
    except Invalid:
        raise
    except Refusal as refusal:
        runs.change(run, memo=run.memo | {"not_proposed": str(refusal)})
    else:
        runs.change(run, proposal=proposal)


def follow_decisions() -> None:
    """Wake the runs whose proposals are settled, and take back those that people made moot."""
    waiting = under_way().filter(state=RunState.WAITING)
    harmless = Q(case__verdict__in=[Verdict.NOISE, Verdict.EXPECTED])
    for run in waiting.filter(harmless | ~Q(proposal__state=State.PENDING)):
        assert run.proposal
        if run.proposal.is_pending:
            with suppress(Conflict):
                why = "A person has closed its case as harmless."
                proposals.withdraw(run.proposal, actor=account(), reason=why)
        with lifecycle.changing_cases():
            if waiting.filter(pk=run.pk).update(state=RunState.ENDED):
                run.proposal.refresh_from_db()
                _revise(run, run.proposal)


def _revise(run: Run, proposal: Proposal) -> None:
    rejection = policies.current(proposal).filter(choice=Choice.REJECT).first()
    if rejection is None or run.revisions >= REVISIONS:
        return
    said = {"reason": rejection.reason, "alternative": rejection.alternative}
    runs.record(
        run,
        transcript.given("rejection", {"rejected": proposal.effect} | said),
        transcript.told(REJECTED),
        state=RunState.WORKING.value,
        due_at=clock.now(),
        revisions=run.revisions + 1,
        steps_left=STEPS_A_REVISION,
        was_hinted=False,
        proposal=None,
    )
    wake("agents.work")

"""The one way in which any action runs: check again, record the attempt, call once, record."""

import logging
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import QuerySet

from accounts.models import User
from accounts.services import require_person
from approvals import deadlines, outcomes, policies, selectors, terms, transitions
from approvals.models import Proposal, State
from approvals.outcomes import Outcome
from approvals.targets import Caller
from approvals.transitions import change, note, take
from common import clock
from common.errors import Conflict, Forbidden, Refusal
from common.prepared import replanned
from common.text import written
from common.wake import wake
from trail.events import Event

logger = logging.getLogger(__name__)

# On top of the call's own time-out, before a silent worker is taken for dead.
GRACE = timedelta(seconds=30)
# A preview is read within this time, or read again after it.
PREVIEW_LEASE = timedelta(seconds=30)
# Later than this a target may have forgotten the key, and the moment for the action has passed.
RETRIES_WITHIN = timedelta(minutes=10)


def execute_next() -> bool:
    """Run the proposal that has been due longest. Says whether there was one."""
    now = clock.now()
    proposal = next(iter(_longest_due(now)), None)
    if proposal is None:
        return False
    mine = Proposal.objects.filter(pk=proposal.pk, run_at=proposal.run_at)
    if mine.update(run_at=now + PREVIEW_LEASE):
        # Another thread can start on the next one while this call lasts.
        wake("approvals.execute")
        try:
            if _begin(proposal):
                _call(proposal)
        except Refusal as refusal:
            # It is tried again when the lease ends, until the approval lapses.
            Proposal.objects.filter(pk=proposal.pk, state=State.APPROVED).update(
                result=str(refusal)
            )
    return True


@replanned
def _longest_due(now: datetime) -> QuerySet[Proposal]:
    due = Proposal.objects.filter(run_at__lte=now).select_related("action__queue")
    return due.order_by("run_at", "pk")[:1]


def claim(proposal: Proposal, *, actor: User, digest: str) -> None:
    """The proposer takes the approval, once, in order to act on it themselves."""
    _require_caller(proposal, actor)
    if digest != proposal.digest:
        raise Conflict(
            "digest: the proposal has changed. Read it again, and act on what it says now."
        )
    if proposal.state != State.APPROVED or not _begin(proposal, actor):
        raise Conflict(f"There is no approval to claim: the proposal is {proposal.state}.")


@transaction.atomic
def report(proposal: Proposal, *, actor: User, state: State, result: str) -> None:
    _require_caller(proposal, actor)
    if not take(proposal, State.EXECUTING, State.UNKNOWN):
        raise Conflict(f"There is nothing to report on: the proposal is {proposal.state}.")
    transitions.end(proposal, state, written(result, "result"), actor=actor)


def settle_unknown(proposal: Proposal, *, actor: User, succeeded: bool, reason: str) -> None:
    """A person has checked the target, and says what happened."""
    require_person(actor)
    reason = written(reason, "reason", required=True)
    with transaction.atomic():
        if not take(proposal, State.UNKNOWN):
            raise Conflict(f"The outcome is not in doubt: the proposal is {proposal.state}.")
        if not selectors.may_settle(actor, proposal):
            raise Forbidden("Only an approver or a supervisor can settle the outcome.")
        state = State.SUCCEEDED if succeeded else State.FAILED
        transitions.end(proposal, state, f"Checked by {actor}: {reason}", actor=actor)


def _begin(proposal: Proposal, actor: User | None = None) -> bool:
    """Commit the attempt, if all is still as it was approved. Says whether to go ahead."""
    deadlines.enforce(proposal)
    state, digest, attempts = proposal.state, proposal.digest, proposal.attempts
    first = state == State.APPROVED
    awaits_retry = state == State.EXECUTING and proposal.run_at and proposal.target.honours_key
    if not (first or awaits_retry):
        return False
    # Before a retry the action may have happened, and the preview would show that as a change.
    now = None
    if first and not proposal.undoes_id and proposal.action.is_active:
        now = terms.work_out(proposal.action, proposal.arguments, selectors.case_of(proposal))
    with transaction.atomic():
        if not take(proposal, state) or (proposal.digest, proposal.attempts) != (digest, attempts):
            return False
        if first and (fault := _fault(proposal)):
            outcomes.record(proposal, outcomes.not_sent(fault))
            return False
        if not first and _is_too_late_to_retry(proposal):
            transitions.end(proposal, State.UNKNOWN, proposal.result)
            return False
        if now and _differs(proposal, now):
            before, proposal.revision = proposal.effect, proposal.revision + 1
            transitions.put_to_people(proposal, now)
            note(Event.CHANGED, proposal, why=f"Was: {before}\nNow: {proposal.effect}")
            transitions.skip_hopeless_steps(proposal)
            return False
        lost_at = clock.now() + proposal.target.timeout + (timedelta() if actor else GRACE)
        change(
            proposal,
            state=State.EXECUTING,
            deadline=lost_at,
            run_at=None,
            attempts=attempts + 1,
            first_attempt_at=proposal.first_attempt_at or clock.now(),
            result="",
        )
        note(Event.EXECUTING, proposal, actor=actor, key=str(proposal.key))
    return True


def _fault(proposal: Proposal) -> str:
    if proposal.compute_digest() != proposal.digest:
        return "this is not what was approved"
    if proposal.undoes_id:
        undone = selectors.by_id(proposal.undoes_id)
        return "" if undone.state == State.SUCCEEDED else "there is nothing to undo"
    needed = proposal.policy.quorum if proposal.is_reversible else max(1, proposal.policy.quorum)
    if policies.approvals(proposal) < needed:
        return "it no longer has its quorum"
    if not (
        proposal.proposer.is_active and selectors.may_propose(proposal.proposer, proposal.action)
    ):
        return "its proposer may no longer propose it"
    return ""


def _is_too_late_to_retry(proposal: Proposal) -> bool:
    action, began = proposal.action, proposal.first_attempt_at
    unchanged = action.is_active and action.definition_json == proposal.definition_json
    return not (unchanged and began and clock.now() - began <= RETRIES_WITHIN)


def _differs(proposal: Proposal, now: terms.Terms) -> bool:
    """In its effect, or in the policy that the live system and the assets now call for."""
    signed = proposal.policy
    # One that went to people though its policy asks for nobody has had more than it needs.
    same_quorum = now.policy.quorum in (0, signed.quorum)
    same_rest = now.policy.model_copy(update={"quorum": signed.quorum}) == signed
    return now.effect != proposal.effect or not (same_quorum and same_rest)


def _call(proposal: Proposal) -> None:
    from approvals import executors

    attempt = proposal.attempts
    try:
        outcome = executors.run(proposal)
    except Exception as error:
        logger.error("%s broke off with %s.", proposal, type(error).__name__)
        outcome = Outcome(State.UNKNOWN, f"It broke off with {type(error).__name__}.")
    with transaction.atomic():
        # An answer that comes after the call was given up for lost is still the answer.
        taken = take(proposal, State.EXECUTING, State.UNKNOWN)
        if taken and (proposal.attempts == attempt or outcome.state == State.SUCCEEDED):
            outcomes.record(proposal, outcome)


def _require_caller(proposal: Proposal, actor: User) -> None:
    if actor.pk != proposal.proposer_id:
        raise Forbidden("Only its proposer carries a proposal out.")
    if not isinstance(proposal.target, Caller):
        raise Conflict("Watchdesk carries this action out itself.")

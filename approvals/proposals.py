"""What proposers do: ask for an action, change it, hurry it, take it back, or undo it."""

import uuid
from datetime import datetime
from typing import Any

from django.db import transaction
from django.db.models import Count, QuerySet
from django.utils.translation import gettext, pgettext

from accounts.models import User
from accounts.services import require_person
from approvals import deadlines, selectors, terms, transitions
from approvals.definitions import Policy
from approvals.models import IS_LIVE, Action, Proposal, State
from approvals.transitions import note, take
from common import bulk, clock
from common.errors import Conflict, Forbidden, Invalid, NotFound
from common.prepared import prepared, replanned
from common.text import key_of, storable, written
from trail.events import Event
from triage import claims, lifecycle, rights
from triage import selectors as cases
from triage.models import Case


def propose(
    *,
    actor: User,
    action: str,
    arguments: dict[str, Any],
    reason: str,
    case_id: int | None = None,
    request_key: str = "",
) -> Proposal:
    """Asking again under the same `request_key` gives the same proposal."""
    found = action_for(actor, action)
    asked = key_of(action, terms.check(found.definition, arguments), case_id)
    reason, case = written(reason, "reason", required=True), _evidence(actor, found, case_id)
    request_key = key_of(request_key) if request_key else ""
    if earlier := _asked_before(actor, request_key, asked):
        return earlier
    worked = terms.work_out(found, arguments, case)
    # `apply` holds the same lock, so no proposal is made of a definition that is being replaced.
    with lifecycle.changing_cases():
        if earlier := _asked_before(actor, request_key, asked):
            return earlier
        _require_free(found, worked)
        proposal = _create(found, actor, reason, worked, case_id=case_id)
        if request_key:
            transitions.change(proposal, request_key=request_key, request_digest=asked)
        # An alert's text can steer a model, so what a model proposes always waits for a person.
        unasked = worked.policy.quorum == 0 and not actor.is_agent
        unasked = unasked and _is_within_rate(found, worked.policy)
        if not unasked:
            transitions.put_to_people(proposal, worked)
            transitions.require_enough_approvers(proposal)
        _claim(case, actor)
        note(Event.PROPOSED, proposal, actor=actor, why=f"{proposal.effect}\n{reason}")
        if unasked:
            transitions.change(proposal, ran_unasked=True)
            transitions.approve(proposal)
            note(Event.UNASKED, proposal, why=proposal.effect)
        else:
            transitions.skip_hopeless_steps(proposal)
    return proposal


def edit(proposal: Proposal, *, actor: User, arguments: dict[str, Any], digest: str) -> None:
    """Every signature is void, the editor can no longer sign, and the steps start again."""
    deadlines.enforce(proposal)
    if not selectors.may_edit(actor, proposal):
        raise Forbidden(gettext("Only its proposers and approvers can change a proposal."))
    worked = terms.work_out(proposal.action, arguments, selectors.case_of(proposal))
    with lifecycle.changing_cases():
        require_pending(proposal, digest)
        if worked.arguments_json == proposal.arguments_json:
            raise Invalid("arguments: these are the arguments that it already has.")
        _require_free(proposal.action, worked, apart_from=proposal)
        before, proposal.revision = proposal.effect, proposal.revision + 1
        editors, row = Proposal.editors.through, (proposal.pk, actor.pk)
        bulk.insert(editors, ["proposal", "user"], [row], on_conflict="DO NOTHING")
        transitions.put_to_people(proposal, worked)
        transitions.require_enough_approvers(proposal)
        note(Event.EDITED, proposal, actor=actor, why=f"Was: {before}\nNow: {proposal.effect}")
        transitions.skip_hopeless_steps(proposal)


def require_pending(proposal: Proposal, digest: str | None = None) -> None:
    """Take the proposal, if it still waits, and is still what `digest` was shown for."""
    if not take(proposal, State.PENDING):
        raise Conflict(
            gettext("This proposal is already settled: it is {state}.").format(
                state=pgettext("word", proposal.state)
            )
        )
    if digest is not None and digest != proposal.digest:
        raise Conflict("digest: this is not the proposal that you were shown. Read it again.")


@transaction.atomic
def escalate(proposal: Proposal, *, actor: User, reason: str = "") -> None:
    _require_proposer(proposal, actor, "escalate")
    require_pending(proposal)
    if not transitions.has_later_step(proposal):
        raise Conflict(gettext("It has already reached all of its approvers."))
    transitions.escalate(proposal, actor=actor, why=written(reason, "reason"))


@transaction.atomic
def withdraw(proposal: Proposal, *, actor: User, reason: str = "") -> None:
    _require_proposer(proposal, actor, "withdraw")
    if not take(proposal, State.PENDING, State.APPROVED):
        raise Conflict(
            gettext("It is too late to withdraw: the proposal is {state}.").format(
                state=pgettext("word", proposal.state)
            )
        )
    transitions.end(proposal, State.WITHDRAWN, written(reason, "reason"), actor=actor)


def undo(proposal: Proposal, *, actor: User, by_token: bool, reason: str = "") -> Proposal:
    """Run the undo that the action declared when it was proposed."""
    require_person(actor)
    if not proposal.is_reversible:
        raise Conflict(gettext("This action declares no undo."))
    if not selectors.may_undo(actor, proposal):
        raise Forbidden(
            gettext("Only its queue and its approvers can undo it, while the action exists.")
        )
    if by_token and not proposal.policy.tokens:
        raise Forbidden(gettext("This policy refuses tokens. Undo it in the browser."))
    with transaction.atomic():
        if not take(proposal, State.SUCCEEDED):
            raise Conflict(
                gettext("Only what succeeded can be undone. This is {state}.").format(
                    state=pgettext("word", proposal.state)
                )
            )
        if proposal.is_erased:
            raise Conflict(gettext("Its arguments were erased, so it can no longer be undone."))
        if selectors.undoing(proposal):
            raise Conflict(gettext("It is already being undone."))
        reason = written(reason, "reason") or f"To undo {str(proposal).lower()}."
        same = terms.Terms(
            proposal.arguments_json, f"Undo: {proposal.effect}", Policy(quorum=0), ""
        )
        undoing = _create(
            proposal.action, actor, reason, same, case_id=proposal.case_id, undoes=proposal
        )
        transitions.reach(undoing, selectors.reached_ids(proposal.pk))
        transitions.approve(undoing)
        note(Event.UNDO_ASKED, proposal, actor=actor, why=reason)
    return undoing


def void_all(action: Action, why: str) -> None:
    """What people were asked to sign is no longer what the action is."""
    waiting = [State.PENDING, State.APPROVED]
    for proposal in action.proposals.filter(state__in=waiting, undoes=None).order_by("pk"):
        if take(proposal, *waiting):
            transitions.end(proposal, State.WITHDRAWN, why)


def action_for(actor: User, name: str) -> Action:
    action = next(iter(_named(storable(name))), None)
    if action is None:
        raise NotFound(gettext("There is no action {name!r}.").format(name=name))
    if not selectors.may_propose(actor, action):
        raise Forbidden(
            gettext("You are not among those who may propose {action}.").format(action=action)
        )
    return action


@prepared
def _named(name: str) -> QuerySet[Action]:
    return Action.objects.filter(name=name, is_active=True).select_related("queue")


def _create(
    action: Action,
    actor: User,
    reason: str,
    worked: terms.Terms,
    *,
    case_id: int | None,
    undoes: Proposal | None = None,
) -> Proposal:
    proposal = Proposal(
        action=action,
        queue_id=(undoes or action).queue_id,
        case_id=case_id,
        undoes=undoes,
        proposer=actor,
        reason=reason,
        proposed_at=clock.now(),
        key=uuid.uuid4(),
        definition_json=(undoes or action).definition_json,
        policy_json=worked.policy.model_dump_json(),
    )
    transitions.restate(proposal, worked)
    proposal.save()
    return proposal


def _require_free(action: Action, worked: terms.Terms, apart_from: Proposal | None = None) -> None:
    if not _unchanged(action.pk, action.queue_id, action.definition_json):
        raise Conflict(gettext("{action} has just been changed. Try again.").format(action=action))
    if worked.target_key:
        live = _live_on(action.pk, worked.target_key)
        if other := next((each for each in live if each != apart_from), None):
            raise Conflict(
                gettext("{other} is for the same target, and is still {state}.").format(
                    other=other, state=other.state
                )
            )


@prepared
def _unchanged(action_id: int, queue_id: int, definition_json: str) -> QuerySet[Action, tuple[int]]:
    active = Action.objects.filter(pk=action_id, is_active=True)
    return active.filter(queue=queue_id, definition_json=definition_json).values_list("pk")


@replanned
def _live_on(action_id: int, target_key: str) -> QuerySet[Proposal]:
    same = Proposal.objects.filter(action=action_id, target_key=target_key, target_key__gt="")
    return same.filter(IS_LIVE).only("state")


def _is_within_rate(action: Action, policy: Policy) -> bool:
    """Past its limit, a reversible action waits for a person like any other."""
    since = clock.now() - policy.rate_limit.per
    return sum(runs for _, runs in _unasked_runs(action.pk, since)) < policy.rate_limit.runs


@replanned
def _unasked_runs(action_id: int, since: datetime) -> QuerySet[Proposal, tuple[int, int]]:
    lately = Proposal.objects.filter(action=action_id, ran_unasked=True, proposed_at__gt=since)
    return lately.values_list("action").annotate(number=Count("*"))


def _asked_before(actor: User, request_key: str, asked: str) -> Proposal | None:
    earlier = next(iter(_keyed(actor.pk, request_key)), None) if request_key else None
    if earlier and earlier.request_digest != asked:
        raise Invalid(f"Idempotency-Key: {str(earlier).lower()} used it to ask for something else.")
    return earlier


@replanned
def _keyed(proposer_id: int, request_key: str) -> QuerySet[Proposal]:
    return Proposal.objects.filter(
        proposer=proposer_id, request_key=request_key, request_key__gt=""
    )


def _claim(case: Case | None, actor: User) -> None:
    """Claimed, the case cannot close by itself while the proposal waits."""
    if case and not actor.is_service:
        case = cases.by_id(case.pk)
        is_free = case.claimed_by_id in (None, actor.pk) and not (case.is_closed or case.lead_id)
        if is_free and rights.works(actor, case.queue_id):
            claims.claim(case.pk, actor=actor, lasting=True)


def _require_proposer(proposal: Proposal, actor: User, verb: str) -> None:
    if not selectors.is_proposer(actor, proposal):
        raise Forbidden(f"Only its proposer can {verb} a proposal.")


def _evidence(actor: User, action: Action, case_id: int | None) -> Case | None:
    if case_id is None:
        return None
    case = Case.objects.get(pk=case_id) if actor.is_agent else cases.one(actor, case_id)
    if case.queue_id != action.queue_id:
        # Otherwise the people of each queue would read the other's case or proposal.
        raise Invalid(
            gettext("case: it is in the queue {queue}, and {action} belongs to another.").format(
                queue=case.queue, action=action
            )
        )
    return case

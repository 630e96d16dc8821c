"""What happens when nobody answers. Deadlines are columns, so they outlive any process."""

from contextlib import nullcontext
from datetime import UTC, datetime

from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils.translation import gettext

from accounts.models import User
from accounts.services import require_person
from approvals import outcomes, transitions
from approvals.models import UNDER_WAY, Proposal, State
from approvals.transitions import note, take
from common import clock
from common.errors import Forbidden
from common.prepared import replanned
from trail import services as trail
from trail.events import Event
from triage import lifecycle, verdicts

LOST = "No word came of how it went. Check the target to see whether it took effect."


def sweep() -> bool:
    """Says whether any was due."""
    due = _due(clock.now())
    for proposal in due:
        enforce(proposal)
    return bool(due)


@replanned
def _due(now: datetime) -> QuerySet[Proposal]:
    has_come = Q(deadline__lte=now) | Q(remind_at__lte=now)
    return Proposal.objects.filter(has_come, state__in=UNDER_WAY)


def enforce(proposal: Proposal) -> None:
    """Remind, escalate, expire, lapse or give up on the proposal if its time has come."""
    if not (_has_come(proposal.deadline) or _has_come(proposal.remind_at)):
        return
    # Whoever takes both takes the cases first, and then the proposal.
    with lifecycle.changing_cases() if proposal.case_id else nullcontext(), transaction.atomic():
        if not take(proposal, *UNDER_WAY):
            return
        if _has_come(proposal.deadline):
            _advance(proposal)
        elif _has_come(proposal.remind_at):
            transitions.change(proposal, remind_at=None)
            note(Event.REMINDED, proposal)


def set_away(user: User, until: datetime | None, *, actor: User) -> None:
    """Someone who is away can still sign, but no step waits for them."""
    require_person(actor)
    if actor != user and not actor.is_superuser:
        raise Forbidden(gettext("Only an administrator marks someone else as away."))
    with lifecycle.changing_cases():
        User.objects.filter(pk=user.pk).update(away_until=until)
        where = f"away until {until.astimezone(UTC):%Y-%m-%d %H:%M} UTC" if until else "back"
        trail.record(trail.draft(Event.AWAY, actor=actor, name=user.username, where=where))
        skip_hopeless_steps()


def skip_hopeless_steps() -> None:
    """Who could sign has changed. Call it inside `changing_cases()`."""
    for proposal in Proposal.objects.filter(state=State.PENDING).order_by("pk"):
        if transitions.has_later_step(proposal) and take(proposal, State.PENDING):
            transitions.skip_hopeless_steps(proposal)


def _has_come(moment: datetime | None) -> bool:
    return moment is not None and moment <= clock.now()


def _advance(proposal: Proposal) -> None:
    if proposal.state == State.EXECUTING:
        outcomes.record(proposal, outcomes.Outcome(State.UNKNOWN, LOST))
    elif proposal.is_pending and transitions.has_later_step(proposal):
        transitions.escalate(proposal)
    else:
        event = Event.EXPIRED if proposal.is_pending else Event.LAPSED
        transitions.end(proposal, State.EXPIRED, proposal.result, event=event)
        if proposal.case_id:
            why = f"{proposal} did not run, so the case needs another look."
            verdicts.hand_back(proposal.case_id, proposal.proposer, proposal.proposed_at, why)

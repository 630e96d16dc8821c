from django.contrib.auth.models import Group
from django.db.models import F

from accounts.models import User
from approvals.models import Proposal
from trail import services as trail
from trail.events import Event


def move(proposal: Proposal, **changes: object) -> bool:
    """Change the proposal, unless someone else has since it was read. Says who won."""
    changed = Proposal.objects.filter(pk=proposal.pk, version=proposal.version).update(
        version=F("version") + 1, **changes
    )
    if changed:
        proposal.version += 1
        for name, value in changes.items():
            setattr(proposal, name, value)
    return bool(changed)


def take(proposal: Proposal, *states: str) -> bool:
    """Hold the proposal until the transaction ends, if it is in one of `states`, and reread it.

    Bumping the version first makes rivals wait here, so each then sees what the other wrote.
    """
    taken = Proposal.objects.filter(pk=proposal.pk, state__in=states).update(
        version=F("version") + 1
    )
    proposal.refresh_from_db()
    return bool(taken)


def reach(proposal: Proposal) -> None:
    """Put the proposal before the approvers of its current step."""
    proposal.reached.add(*Group.objects.filter(name__in=proposal.policy.groups(proposal.step)))


def note(
    event: Event, proposal: Proposal, *, actor: User | None = None, why: str = "", **data: object
) -> None:
    trail.record(
        trail.draft(
            event,
            actor=actor,
            queue_id=proposal.queue_id,
            case_id=proposal.case_id,
            proposal_id=proposal.pk,
            why=why,
            action=proposal.action.name,
            digest=proposal.digest,
            **data,
        )
    )

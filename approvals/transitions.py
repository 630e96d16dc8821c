"""The moves that a proposal can make. Each runs in its caller's transaction."""

from django.contrib.auth.models import Group
from django.db.models import F

from accounts.models import User
from approvals import policies
from approvals.models import Proposal, State
from approvals.targets import Caller
from approvals.terms import Terms
from common import clock
from common.errors import Conflict
from common.text import count
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import requests

ENDS = {
    State.SUCCEEDED: (Event.SUCCEEDED, "was carried out"),
    State.FAILED: (Event.FAILED, "could not be carried out"),
    State.UNKNOWN: (Event.UNKNOWN, ""),
    State.REJECTED: (Event.REJECTED, "was not approved"),
    State.EXPIRED: (Event.EXPIRED, "was not approved and carried out in time"),
    State.WITHDRAWN: (Event.WITHDRAWN, "was withdrawn"),
    State.UNDONE: (Event.UNDONE, "was undone"),
}


def take(proposal: Proposal, *states: str) -> bool:
    """Hold the proposal until the transaction ends, if it is in one of `states`, and reread it.

    Bumping the version first makes rivals wait here, so each then sees what the other wrote.
    """
    taken = Proposal.objects.filter(pk=proposal.pk, state__in=states).update(
        version=F("version") + 1
    )
    proposal.refresh_from_db()
    return bool(taken)


def change(proposal: Proposal, **changes: object) -> None:
    """Write to a proposal that this transaction has taken, or made."""
    Proposal.objects.filter(pk=proposal.pk).update(**changes)
    for name, value in changes.items():
        setattr(proposal, name, value)


def put_to_people(proposal: Proposal, terms: Terms) -> None:
    """Give it these terms under a new digest, so that no earlier signature counts."""
    policy = terms.policy.model_copy(update={"quorum": max(1, terms.policy.quorum)})
    proposal.policy_json = policy.model_dump_json()
    restate(proposal, terms)
    change(proposal, state=State.PENDING, run_at=None, ran_unasked=False, result="")
    proposal.reached.clear()
    start_step(proposal, 0)


def restate(proposal: Proposal, terms: Terms) -> None:
    proposal.arguments_json, proposal.effect = terms.arguments_json, terms.effect
    proposal.target_key, proposal.digest = terms.target_key, proposal.compute_digest()
    names = "revision arguments_json effect policy_json target_key digest".split()
    change(proposal, **{name: getattr(proposal, name) for name in names})


def require_enough_approvers(proposal: Proposal) -> None:
    others = policies.approvers(proposal, up_to_step=None).values("pk").count()
    if others < (quorum := proposal.policy.quorum):
        raise Conflict(
            f"{proposal.action} needs {count(quorum, 'approval')}, and has only "
            f"{count(others, 'approver')} left. Nobody approves what they proposed or requested."
        )


def start_step(proposal: Proposal, step: int) -> None:
    """Counted from now, so that after an outage each step still gets its time."""
    now, within = clock.now(), proposal.policy.steps[step].within
    change(proposal, step=step, deadline=now + within, remind_at=now + within / 2)
    proposal.reached.add(*Group.objects.filter(name__in=proposal.policy.groups(step)))


def has_later_step(proposal: Proposal) -> bool:
    return proposal.step + 1 < len(proposal.policy.steps)


def escalate(proposal: Proposal, *, actor: User | None = None, why: str = "") -> None:
    start_step(proposal, proposal.step + 1)
    groups = ", ".join(proposal.policy.steps[proposal.step].groups)
    note(Event.ESCALATED, proposal, actor=actor, why=why, group=groups)
    skip_hopeless_steps(proposal)


def skip_hopeless_steps(proposal: Proposal) -> None:
    if has_later_step(proposal) and not policies.can_reach_quorum(proposal):
        escalate(proposal, why="Too few of those asked so far could sign.")


def approve(proposal: Proposal) -> None:
    now, by_worker = clock.now(), not isinstance(proposal.target, Caller)
    lapses = now + proposal.policy.run_within
    change(
        proposal,
        state=State.APPROVED,
        deadline=lapses,
        remind_at=None,
        run_at=now if by_worker else None,
    )
    wake("approvals.execute")


def end(
    proposal: Proposal,
    state: State,
    result: str = "",
    *,
    actor: User | None = None,
    event: Event | None = None,
    **data: object,
) -> None:
    usual, outcome = ENDS[state]
    change(proposal, state=state, result=result, deadline=None, remind_at=None, run_at=None)
    note(event or usual, proposal, actor=actor, why=result, **data)
    if proposal.undoes:
        if state == State.SUCCEEDED and take(proposal.undoes, State.SUCCEEDED):
            end(proposal.undoes, State.UNDONE, proposal.undoes.result)
    elif outcome and proposal.case and proposal.case.is_request:
        # Not its effect, which may show what the preview read from the live system.
        requests.tell(proposal.case.request, f"The action for your request {outcome}.")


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
            action=f"the undo of {proposal.action}" if proposal.undoes_id else proposal.action.name,
            digest=proposal.digest,
            **data,
        )
    )

"""The moves that a proposal can make. Each runs in its caller's transaction."""

from collections.abc import Collection

from django.contrib.auth.models import Group
from django.db import connection
from django.db.models import QuerySet

from accounts.models import User
from approvals import policies, selectors
from approvals.models import Proposal, State
from approvals.targets import Caller
from approvals.terms import Terms
from common import bulk, clock
from common.errors import Conflict
from common.prepared import prepared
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
    table, marks = Proposal._meta.db_table, ", ".join(["%s"] * len(states))
    with connection.cursor() as cursor:
        cursor.execute(
            f"UPDATE {table} SET version = version + 1 WHERE id = %s AND state IN ({marks})",
            [proposal.pk, *map(str, states)],
        )
        taken = bool(cursor.rowcount)
    # A statement of its own sees the action and the proposer as they are after the wait.
    vars(proposal).update(vars(selectors.by_id(proposal.pk)))
    return taken


def change(proposal: Proposal, **changes: object) -> None:
    """Write to a proposal that this transaction has taken, or made."""
    bulk.update(Proposal, list(changes), [(*changes.values(), proposal.pk)])
    for name, value in changes.items():
        setattr(proposal, name, value)


def put_to_people(proposal: Proposal, terms: Terms) -> None:
    """Give it these terms under a new digest, so that no earlier signature counts."""
    policy = terms.policy.model_copy(update={"quorum": max(1, terms.policy.quorum)})
    proposal.policy_json = policy.model_dump_json()
    restate(proposal, terms)
    names = "revision arguments_json effect policy_json target_key digest".split()
    stated = {name: getattr(proposal, name) for name in names}
    if proposal.revision:
        proposal.reached.clear()
    start_step(
        proposal, 0, **stated, state=State.PENDING, run_at=None, ran_unasked=False, result=""
    )


def restate(proposal: Proposal, terms: Terms) -> None:
    """Only in memory. The caller writes it."""
    proposal.arguments_json, proposal.effect = terms.arguments_json, terms.effect
    proposal.target_key, proposal.digest = terms.target_key, proposal.compute_digest()


def require_enough_approvers(proposal: Proposal) -> None:
    others = policies.number_of_approvers(proposal)
    if others < (quorum := proposal.policy.quorum):
        raise Conflict(
            f"{proposal.action} needs {count(quorum, 'approval')}, and has only "
            f"{count(others, 'approver')} left. Nobody approves what they proposed or requested."
        )


def start_step(proposal: Proposal, step: int, **changes: object) -> None:
    """Counted from now, so that after an outage each step still gets its time."""
    now, within = clock.now(), proposal.policy.steps[step].within
    change(proposal, step=step, deadline=now + within, remind_at=now + within / 2, **changes)
    reach(proposal, _group_ids(proposal.policy.groups(step)))


def reach(proposal: Proposal, group_ids: Collection[int]) -> None:
    rows = ((proposal.pk, pk) for pk in group_ids)
    bulk.insert(Proposal.reached.through, ["proposal", "group"], rows, on_conflict="DO NOTHING")


@prepared
def _group_ids(names: Collection[str]) -> QuerySet[Group, int]:
    return Group.objects.filter(name__among=names).values_list("pk", flat=True)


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
    if proposal.undoes_id:
        if state == State.SUCCEEDED:
            undone = selectors.by_id(proposal.undoes_id)
            if take(undone, State.SUCCEEDED):
                end(undone, State.UNDONE, undone.result)
    elif outcome and proposal.case_id and (request := requests.behind(proposal.case_id)):
        # Not its effect, which may show what the preview read from the live system.
        requests.tell(request, f"The action for your request {outcome}.")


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

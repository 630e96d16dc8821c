"""Tells supervisors when a change of config changes who or what it takes to run an action."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from accounts.models import User
from approvals import deadlines, holders, policies
from approvals.definitions import Policy
from approvals.models import Action
from approvals.targets import Executor
from trail import services as trail
from trail.events import Event


@dataclass(frozen=True)
class Safeguards:
    action: Action
    policies: list[Policy]
    approvers: set[str]
    supervisors: set[int]
    undo: Executor | None


@contextmanager
def watching(actor: User | None = None) -> Iterator[None]:
    """Around a change of config, inside its transaction."""
    before = _safeguards()
    with holders.recording(actor):
        yield
    changed = False
    for name, now in _safeguards().items():
        was = before.get(name)
        changed = changed or (was is not None and was.approvers != now.approvers)
        if changes := list(_changes(was, now, is_first_setup=not before)):
            # Those whom the same change has removed are told too.
            told = sorted(now.supervisors | (was.supervisors if was else set()))
            why, queue_id = " ".join(changes), now.action.queue_id
            trail.record(
                trail.draft(
                    Event.LOOSENED, actor=actor, queue_id=queue_id, why=why, action=name, told=told
                )
            )
    if changed:
        deadlines.skip_hopeless_steps()


def _safeguards() -> dict[str, Safeguards]:
    """Of removed actions too, so that removing one and adding it back hides nothing."""
    found, signers = {}, policies.Signers()
    for action in Action.objects.all():
        named = signers.policies(action)
        approvers = signers.of({group for each in named for group in each.groups()})
        supervisors = signers.of(signers.supervisors(action))
        found[action.name] = Safeguards(
            action, named, set(approvers.values()), set(supervisors), action.definition.undo
        )
    return found


def _changes(was: Safeguards | None, now: Safeguards, *, is_first_setup: bool) -> Iterator[str]:
    if not now.action.is_active:
        return
    if now.undo and (was is None or was.undo != now.undo):
        yield "It declares an undo, and so counts as reversible."
    lowest = min(policy.quorum for policy in now.policies)
    if was is None:
        # It could be an old one under a new name, with fewer safeguards.
        if not is_first_setup:
            yield f"It is new, and its lowest quorum is {lowest}."
        if lowest == 0:
            yield "It may run with no decision."
        return
    if added := sorted(now.approvers - was.approvers):
        yield f"New approvers: {', '.join(added)}."
    # Whether one set of conditions is looser than another cannot be told, so any change is news.
    if was.policies != now.policies:
        before = min(policy.quorum for policy in was.policies)
        yield "Its policy changed" + (
            f": the quorum fell from {before} to {lowest}." if lowest < before else "."
        )
    elif was.action.definition_json != now.action.definition_json:
        yield "Its definition changed."

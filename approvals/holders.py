"""Who holds which right. Groups hide that, so each gain and loss gets its own entry."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db.models import QuerySet

from accounts.models import User, declared_users
from approvals.models import Action
from common.prepared import prepared
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.models import Queue

# A right's words, and the id of its queue.
Right = tuple[str, int | None]


@contextmanager
def recording(actor: User | None) -> Iterator[None]:
    """Around a change of people, queues or actions, inside its transaction."""
    before = _holders()
    yield
    after = _holders()
    trail.record(
        *(
            trail.draft(
                event, actor=actor, queue_id=queue_id, right=right, people=", ".join(sorted(people))
            )
            for event, more, fewer in [
                (Event.RIGHT_TAKEN, before, after),
                (Event.RIGHT_GIVEN, after, before),
            ]
            for (right, queue_id), holders in more.items()
            if (people := holders - fewer.get((right, queue_id), set()))
        )
    )


def _holders() -> dict[Right, set[str]]:
    members, services, auditors = defaultdict(set), set(), set()
    for name, group, is_service, is_auditor in _people():
        members[group].add(name)
        if is_service:
            services.add(name)
        if is_auditor:
            auditors.add(name)

    def of(groups: list[str]) -> set[str]:
        return {name for group in groups for name in members[group]}

    held: dict[Right, set[str]] = {("auditor of the desk", None): auditors}
    groups = rights.all_groups()
    for queue in Queue.objects.filter(is_active=True):
        for role in rights.Role:
            held[f"{role.name.lower()} of {queue}", queue.pk] = of(groups[queue.pk, role])
    for action in Action.objects.filter(is_active=True):
        supervisors = groups[action.queue_id, rights.Role.SUPERVISOR]
        asked = [
            g for policy in action.definition.all_policies for g in policy.groups() or supervisors
        ]
        held[f"approver of {action}", action.queue_id] = of(asked) - services
    return held


@prepared
def _people() -> QuerySet[User, tuple[str, Any, bool, bool]]:
    return declared_users().values_list("username", "groups__name", "is_service", "is_auditor")

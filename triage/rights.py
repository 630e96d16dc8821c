"""Who may do what in which queue. Every door asks here."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from enum import StrEnum
from typing import Any

from django.contrib.auth.models import Group
from django.db.models import QuerySet
from django.utils.translation import gettext
from guardian.models import GroupObjectPermission
from guardian.shortcuts import assign_perm, remove_perm

from accounts.models import User
from common.errors import Forbidden, NotFound
from common.prepared import prepared
from triage.models import Queue


class Role(StrEnum):
    ANALYST = "work_queue"
    SUPERVISOR = "supervise_queue"
    AUDITOR = "audit_queue"


def queues_of(user: User) -> list[Queue]:
    """The queues that `user` sees. To change anything in one, ask `works`."""
    return _holding(user, *Role)


def ids_of(user: User) -> list[int]:
    return [queue.pk for queue in queues_of(user)]


def works(user: User, queue_id: int) -> bool:
    """Whether `user` may change the queue's cases, and not only read them."""
    return any(queue.pk == queue_id for queue in _holding(user, Role.ANALYST, Role.SUPERVISOR))


def require_worker(user: User, queue_id: int) -> None:
    if not works(user, queue_id):
        raise Forbidden(gettext("You may read this queue, and not change it."))


def people_in(queue_id: int, *roles: Role) -> QuerySet[User]:
    """Those whose groups hold one of `roles` in the queue."""
    grants = GroupObjectPermission.objects.filter(
        permission__codename__in=roles, object_pk=str(queue_id)
    )
    people = User.objects.filter(
        is_active=True, is_service=False, groups__in=grants.values("group")
    )
    return people.distinct().order_by("username")


def workers_in(queue_id: int) -> QuerySet[User]:
    return people_in(queue_id, Role.ANALYST, Role.SUPERVISOR)


def worker_ids(queue_id: int) -> dict[str, int]:
    """By user name."""
    return dict(_worker_ids(queue_id=queue_id))


@prepared
def _worker_ids(*, queue_id: int) -> QuerySet[User, tuple[str, int]]:
    return workers_in(queue_id).values_list("username", "pk")


def supervised_by(user: User) -> list[Queue]:
    return _holding(user, Role.SUPERVISOR)


def supervised_ids(user: User) -> list[int]:
    return [queue.pk for queue in supervised_by(user)]


def overseen_by(user: User) -> list[Queue]:
    return _holding(user, Role.SUPERVISOR, Role.AUDITOR)


def queue_named(user: User, name: str) -> Queue:
    for queue in queues_of(user):
        if queue.name == name:
            return queue
    raise NotFound(gettext("You have no queue named {name!r}.").format(name=name))


def sees(user: User, queue_id: int) -> bool:
    return any(queue.pk == queue_id for queue in queues_of(user))


def require_supervisor(user: User, queue: Queue) -> None:
    if queue not in supervised_by(user):
        raise Forbidden(gettext("Only a supervisor of {name} may do this.").format(name=queue.name))


def with_other_supervisors(user: User, queue_ids: Collection[int]) -> set[int]:
    """Those of the queues that some other person supervises too."""
    return set(map(int, _supervised_by_others(user.pk))) & {*queue_ids} if queue_ids else set()


def groups_in(queue: Queue, role: Role) -> list[str]:
    return sorted(_groups(str(queue.pk), role.value))


def all_groups() -> defaultdict[tuple[int, str], list[str]]:
    """`groups_in` for every queue's id and role, in one query."""
    found = defaultdict(list)
    for pk, role, name in sorted(_all_grants()):
        found[int(pk), role].append(name)
    return found


def set_groups(queue: Queue, role: Role, groups: Iterable[Group]) -> None:
    for group in Group.objects.filter(name__in=groups_in(queue, role)):
        remove_perm(role.value, group, queue)
    for group in groups:
        assign_perm(role.value, group, queue)


def _holding(user: User, *roles: Role) -> list[Queue]:
    # Kept on the user object, which lives for one request.
    if "_roles" not in vars(user):
        vars(user)["_roles"] = _roles_of(user)
    return [queue for queue, held in vars(user)["_roles"] if not held.isdisjoint(roles)]


def _roles_of(user: User) -> list[tuple[Queue, set[str]]]:
    if not user.is_active:
        return []
    everywhere = (
        set(Role) if user.is_superuser else {Role.AUDITOR} if user.sees_whole_desk else set()
    )
    held: dict[int, set[str]] = defaultdict(set)
    for pk, role in _grants(user.pk):
        held[int(pk)].add(role)
    return [(queue, held[queue.pk] | everywhere) for queue in all_queues()]


@prepared
def all_queues() -> QuerySet[Queue]:
    return Queue.objects.order_by("name")


@prepared
def _grants(user_id: int) -> QuerySet[Any, tuple[str, str]]:
    grants: QuerySet[Any] = GroupObjectPermission.objects.filter(group__user=user_id)
    return grants.values_list("object_pk", "permission__codename")


@prepared
def _all_grants() -> QuerySet[Any, tuple[str, str, str]]:
    roles = [role.value for role in Role]
    grants: QuerySet[Any] = GroupObjectPermission.objects.filter(permission__codename__in=roles)
    return grants.values_list("object_pk", "permission__codename", "group__name")


@prepared
def _groups(queue_id: str, role: str) -> QuerySet[Any, str]:
    grants: QuerySet[Any] = GroupObjectPermission.objects.filter(
        object_pk=queue_id, permission__codename=role
    )
    return grants.values_list("group__name", flat=True)


@prepared
def _supervised_by_others(user_id: int) -> QuerySet[Any, str]:
    others = User.objects.filter(is_active=True, is_service=False).exclude(pk=user_id)
    grants: QuerySet[Any] = GroupObjectPermission.objects.filter(
        permission__codename=Role.SUPERVISOR, group__user__in=others
    )
    return grants.values_list("object_pk", flat=True).distinct()

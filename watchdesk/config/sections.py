"""For each section of the config: what the desk has now, and how to write or remove an item."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import Group

from common.errors import Invalid
from common.specs import Item
from triage.models import Queue


class Section[S: Item](ABC):
    kind: str

    @abstractmethod
    def current(self) -> list[S]: ...

    @abstractmethod
    def write(self, specs: Sequence[S]) -> None: ...

    @abstractmethod
    def remove(self, names: Sequence[str]) -> None: ...

    def spared(self) -> set[str]:
        """What `--prune` leaves, although the file does not list it."""
        return set()

    def named(self, name: str) -> S | None:
        return next((spec for spec in self.current() if spec.name == name), None)

    def listed(self, search: str, after: str, limit: int) -> list[S]:
        """By name, those after `after` that have `search` in a name or a value."""
        found = [
            spec
            for spec in self.current()
            if spec.name > after and search.casefold() in str([*given(spec).values()]).casefold()
        ]
        return sorted(found, key=lambda spec: spec.name)[:limit]

    def require_free(self, name: str) -> None:
        """Refuse a new item's name if something outside the config has it."""
        return

    def require_removable(self, name: str) -> None:
        return


def given(spec: Item) -> dict[str, Any]:
    """The item as a file would have it: its name first, and no key that has its default."""
    return {"name": spec.name} | spec.model_dump(mode="json", exclude_defaults=True)


def groups(names: Sequence[str]) -> list[Group]:
    """Groups exist by being named."""
    return [Group.objects.get_or_create(name=name)[0] for name in names]


def queue_named(name: str, where: str) -> Queue:
    queue = Queue.objects.filter(name=name, is_active=True).first()
    if queue is None:
        raise Invalid(f"{where}.queue: there is no queue {name!r}.")
    return queue

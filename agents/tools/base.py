import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Self

from django.contrib.auth.models import Group
from django.db.models import QuerySet

from accounts.models import AGENTS, User
from agents.models import Run
from approvals.arguments import check_schema
from common.prepared import prepared
from triage import rights
from triage.models import Case, Queue

Schema = dict[str, Any]
Arguments = dict[str, Any]


class ToolError(Exception):
    """The tool could not answer. Its text is shown, so it holds no credential."""


@dataclass(frozen=True)
class Scope:
    """On whose behalf a tool is called, and what it may show."""

    queue: Queue
    case: Case | None
    # The queues whose cases and runbooks it may read.
    queue_ids: frozenset[int]
    # The groups of each party that it acts for: the asker, the agents, or both.
    parties: tuple[set[str], ...]
    asker: str
    trace_id: str
    # In an evaluation, the time from which verdicts are hidden.
    as_of: datetime | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        """All who work in a queue read its runs, so only a private one has its asker's rights."""
        queue_ids, asker = {run.queue_id}, run.asker
        parties = [groups_of(asker)] if asker else []
        if asker and run.is_private:
            queue_ids = {queue.pk for queue in rights.queues_of(asker) if queue.uses_model}
        else:
            parties.append({AGENTS})
        return cls(
            run.queue,
            run.case,
            frozenset(queue_ids),
            tuple(parties),
            asker.username if asker else "",
            run.trace_id,
            run.case.started_at if run.case and run.is_trial else None,
        )


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    input: Schema
    # Returns nothing, or something empty, for "no results". Raises `ToolError`.
    call: Callable[[Arguments, Scope], object]
    output: Schema | None = None
    # For one of an MCP server's tools, that server's name.
    server: str = ""
    timeout: timedelta = timedelta()
    # Set where it calls out. It then runs on a thread of its own, and must not touch the database.
    concurrency: int = 0

    @property
    def declared_as(self) -> str:
        return self.server or self.name

    @property
    def shown_input(self) -> Schema:
        """The API takes no choice at the top of a schema. Calls are still checked against it."""
        return {k: v for k, v in self.input.items() if k not in ("anyOf", "oneOf", "allOf")}


def check_input(schema: Schema) -> None:
    """Raises ValueError for a schema over which the API would refuse every request."""
    check_schema(schema)
    for name in schema.get("properties", {}):
        if not re.fullmatch(r"[A-Za-z0-9_.-]{1,64}", name):
            raise ValueError(f"the input {name!r} may have only 64 letters, digits, _, . and -")


def groups_of(user: User) -> set[str]:
    return set(_groups(user.pk))


@prepared
def _groups(user_id: int) -> QuerySet[Group, str]:
    return Group.objects.filter(user=user_id).values_list("name", flat=True)


def takes(**properties: Schema) -> Schema:
    return {"type": "object", "properties": properties, "required": list(properties)}

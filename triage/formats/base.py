from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from triage.intake.times import DateOrder

Record = Mapping[str, Any]
# A request's headers, to be looked up by their lower-case names.
Headers = Mapping[str, str]


class NotAnAlert(Exception):
    """The record has nothing that this format can make an alert of. It becomes a dead letter."""


class Irrelevant(Exception):
    """The sender itself says that the record is something else, such as a ping or a flow log."""


@dataclass(slots=True)
class Fields:
    """A record's values as the sender gave them. Intake makes sense of whatever they are."""

    title: object
    time: object = None
    state: object = None
    severity: object = None
    description: object = None
    link: object = None
    # (kind, value) pairs. The first with a value is the one that the alert is grouped by.
    entities: Sequence[tuple[str, object]] = ()
    id: object = None
    # What fires and resolves, if the title and entities do not tell such things apart.
    series: object = None
    oddities: Sequence[str] = ()


class Exchange(NamedTuple):
    # The body to read, and what the sender expects to find in the reply.
    body: bytes
    reply: Record = {}


@dataclass(frozen=True)
class Format:
    read: Callable[[Record], Fields]
    # For senders that put several records in one JSON object.
    unwrap: Callable[[Record], Iterable[object]] = lambda document: [document]
    # For formats that also come as a table: the columns by any of which to know its header.
    header: frozenset[str] | None = None
    order: DateOrder | None = None
    # For senders whose unchanged repeat of an alert means that it fires now.
    repeats_while_firing: bool = False
    # Fields that hold credentials, beyond those that are removed from every format.
    secrets: frozenset[str] = frozenset()
    # For senders that put part of an alert outside the body, or wait for a particular reply.
    from_http: Callable[[Headers, bytes], Exchange] = lambda _, body: Exchange(body)
    # What to paste into the sender. $url and $source are filled in.
    setup: str = ""


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}


def at(value: object, *path: str) -> Any:
    """What lies at `path`, or None, whatever is found on the way."""
    for name in path:
        value = mapping(value).get(name)
    return value

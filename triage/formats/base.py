from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Record = Mapping[str, Any]


class NotAnAlert(Exception):
    """The record has nothing that this format can make an alert of."""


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
    # What to keep as the original, if not the record itself.
    original: Record | None = None
    oddities: Sequence[str] = ()


@dataclass(frozen=True)
class Format:
    name: str
    read: Callable[[Record], Fields]
    # For senders that put several records in one JSON object.
    unwrap: Callable[[Record], Iterable[object]] = lambda document: [document]
    # For formats that also come as a table: the column by which to know its header.
    header: str | None = None
    # For senders that send an alert again and again, unchanged, for as long as it fires.
    repeats_while_firing: bool = False


def mapping(value: object) -> Record:
    return value if isinstance(value, dict) else {}

"""The whole trail as lines that prove it, read while the desk goes on working."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import islice
from typing import Any

from django.db.models import TextField
from django.db.models.functions import Cast

from common import clock
from common.text import canonical
from trail import chain, copies, hashing, signing
from trail.checking import Broken, Checker, Line, Report
from trail.events import Event
from trail.models import Checkpoint, Entry, Seal, Unsealed
from trail.signing import Statement

BATCH = 2_000


def verify(kept: Iterable[Statement] | None = None) -> Report:
    """Raise `Broken`, naming the first fault, unless the trail is whole.

    `kept` stands in for this machine's copy of the checkpoints.
    """
    checker, reader, waiting = Checker(signing.trusted_keys()), Reader(), 0
    checker.take(reader.lines(copies.read() if kept is None else kept))
    report, after = checker.finish(), 0
    unsealed = Unsealed.objects.order_by("pk").values_list("pk", "digest")
    while digests := dict(unsealed.filter(pk__gt=after)[:BATCH]):
        found = _entries(list(digests))
        checker.take(reader.erasures(found))
        for entry_id, digest in digests.items():
            if checker.digest(entry_id, found[entry_id]) != digest:
                raise Broken(f"Entry {entry_id} was changed.")
        waiting, after = waiting + len(digests), max(digests)
    return replace(report, waiting=waiting)


def export(**names: dict[str, str]) -> Iterator[bytes]:
    """JSON Lines, of the sealed entries. `names` say whom and what their ids stand for."""
    lines = Reader().lines(copies.read(), **names)
    while batch := list(islice(lines, BATCH)):
        yield "".join(f"{canonical({kind: said})}\n" for kind, said in batch).encode()


class Reader:
    """Each batch is a query of its own, so no writer waits, and any thread may read the next."""

    def __init__(self) -> None:
        self.erased: set[int] = set()
        self.erasures_seen: list[int] = []

    def lines(self, kept: Iterable[Statement], **names: dict[str, str]) -> Iterator[Line]:
        # In this order, whatever is sealed meanwhile is covered by what is read next.
        position, head = chain.end()
        checkpoints = list(Checkpoint.objects.order_by("number").values())
        if checkpoints and checkpoints[-1]["position"] > position:
            position, head = checkpoints[-1]["position"], checkpoints[-1]["hash"]
        at = hashing.moment(clock.now())
        yield "export", signing.sign("export", at=at, position=position, hash=head, **names)
        yield from (("restore", said) for _, said in _statements(Event.RESTORED, []))
        yield from (("checkpoint", each) for each in checkpoints)
        yield from (("copy", each) for each in kept)

        seals = Seal.objects.filter(pk__lte=position).order_by("pk")
        # A forged seal could hide before the first position.
        after = -(2**63)
        while batch := list(seals.filter(pk__gt=after).values_list("pk", "entry", "hash")[:BATCH]):
            found = _entries([entry_id for _, entry_id, _ in batch])
            yield from self.erasures(found)
            for after, entry_id, seal in batch:
                yield "sealed", {"position": after, "id": entry_id, "seal": seal} | found[entry_id]
        if stray := Entry.objects.filter(seal=None, unsealed=None).order_by("pk").first():
            yield "stray", stray.pk

    def erasures(self, found: dict[int, dict[str, Any]]) -> Iterator[Line]:
        """Looked for after the entries were read, since a text may be erased at any moment."""
        if any(
            said["entry"] and said["entry"]["note_hash"] and not said["note"]
            for entry_id, said in found.items()
            if entry_id not in self.erased
        ):
            for entry_id, said in _statements(Event.ERASED, self.erasures_seen):
                self.erasures_seen.append(entry_id)
                yield "erasure", said
                self.erased.update(said["entries"])


def _entries(ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    found: dict[int, dict[str, Any]] = dict.fromkeys(ids, {"entry": None, "note": None})  # noqa: RUF024
    rows = Entry.objects.filter(pk__among=ids)
    # A time that was tampered with may be one that no driver can read.
    columns = [Cast(name, TextField()) if name == "at" else name for name in hashing.FIELDS]
    for row in rows.values_list(*columns, "note__salt", "note__text"):
        # SQLite lets any column hold bytes.
        *values, salt, text = (repr(each) if isinstance(each, bytes) else each for each in row)
        entry: dict[str, Any] = dict(zip(hashing.FIELDS, values, strict=True))
        with suppress(OverflowError, ValueError):
            at = datetime.fromisoformat(entry["at"])
            entry["at"] = hashing.moment(at if at.tzinfo else at.replace(tzinfo=UTC))
        note = None if salt is None else {"salt": salt, "text": text}
        found[entry["id"]] = {"entry": entry, "note": note}
    return found


def _statements(event: Event, seen: list[int]) -> Iterator[tuple[int, Statement]]:
    rows = Entry.objects.filter(event=event).exclude(pk__among=seen).order_by("pk")
    for entry_id, data in list(rows.values_list("pk", "data")):
        # An entry that was changed is named when the chain reaches it.
        with suppress(KeyError, TypeError, ValueError):
            yield entry_id, dict(json.loads(data)["signed"])

"""The hash chain: one sealer extends it, and anyone may check it."""

from dataclasses import dataclass

from django.db.models import QuerySet

from common import bulk
from common.errors import Refusal
from common.locks import exclusive
from common.text import sha256
from trail.models import Entry, Seal, Unsealed

BATCH = 900
GENESIS = "0" * 64


class Broken(Refusal):
    pass


@dataclass(frozen=True)
class Report:
    sealed: int
    waiting: int
    head: str


def seal() -> None:
    """Chain every entry that is waiting."""
    while Unsealed.objects.exists():
        with exclusive("sealer"):
            last = Seal.objects.order_by("position").values_list("position", "hash").last()
            position, head = last or (0, GENESIS)
            waiting = dict(Unsealed.objects.order_by("pk").values_list("pk", "digest")[:BATCH])
            seals = []
            for entry_id, digest in waiting.items():
                position, head = position + 1, sha256(head + digest)
                seals.append((position, entry_id, head))
            bulk.insert(Seal, ["position", "entry", "hash"], seals)
            Unsealed.objects.filter(pk__among=waiting).delete()


def verify() -> Report:
    """Raise `Broken`, naming the first fault, unless the trail is whole."""
    # Waiting entries come first: one that is sealed meanwhile is then checked twice, not missed.
    waiting = after = 0
    while rows := _page(Unsealed.objects.values_list("pk", "digest"), after):
        entries = _entries([entry_id for entry_id, _ in rows])
        for entry_id, digest in rows:
            if _checked_digest(entries, entry_id) != digest:
                raise Broken(f"Entry {entry_id} was changed.")
        waiting, after = waiting + len(rows), rows[-1][0]

    position, head = 0, GENESIS
    while seals := list(Seal.objects.filter(pk__gt=position).order_by("pk")[:BATCH]):
        entries = _entries([each.entry_id for each in seals])
        for each in seals:
            position += 1
            if each.position != position:
                raise Broken(f"The seal at position {position} was removed.")
            head = sha256(head + _checked_digest(entries, each.entry_id))
            if each.hash != head:
                raise Broken(f"Entry {each.entry_id} or its seal was changed.")

    if stray := Entry.objects.filter(seal=None, unsealed=None).order_by("pk").first():
        raise Broken(f"Entry {stray.pk} was inserted, or its seal was removed.")
    return Report(sealed=position, waiting=waiting, head=head)


def _page(rows: "QuerySet[Unsealed, tuple[int, str]]", after: int) -> list[tuple[int, str]]:
    return list(rows.filter(pk__gt=after).order_by("pk")[:BATCH])


def _entries(ids: list[int]) -> dict[int, Entry]:
    return Entry.objects.select_related("note").in_bulk(ids)


def _checked_digest(entries: dict[int, Entry], entry_id: int) -> str:
    entry = entries.get(entry_id)
    if entry is None:
        raise Broken(f"Entry {entry_id} was removed.")
    if (entry.note.digest() if hasattr(entry, "note") else "") != entry.note_hash:
        raise Broken(f"The text of entry {entry_id} was changed or removed.")
    return entry.digest()

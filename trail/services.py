import secrets
from dataclasses import dataclass

from django.db import connection, models

from common import bulk, clock
from common.text import canonical, storable
from common.wake import wake
from trail import hashing
from trail.events import NEWS, Event
from trail.models import Entry, News, Note, Unsealed


@dataclass(frozen=True, slots=True)
class Draft:
    entry: Entry
    note: Note | None


def draft(
    event: Event,
    *,
    actor: models.Model | None = None,
    queue_id: int | None = None,
    case_id: int | None = None,
    proposal_id: int | None = None,
    why: str = "",
    **data: object,
) -> Draft:
    """An entry yet to be recorded. Free text goes in `why`; `data` is for names and codes."""
    note = None
    if why:
        note = bulk.new(Note, salt=secrets.token_hex(hashing.SALT_LENGTH // 2), text=storable(why))
    entry = bulk.new(
        Entry,
        at=clock.now(),
        event=event.value,
        actor_id=actor.pk if actor else None,
        queue_id=queue_id,
        case_id=case_id,
        proposal_id=proposal_id,
        data=canonical(data),
        note_hash=note.digest() if note else "",
    )
    return Draft(entry, note)


def record(*drafts: Draft) -> None:
    """Write entries in the caller's transaction: the one that makes the change they describe."""
    if not connection.in_atomic_block:
        raise RuntimeError("An entry must share a transaction with its change.")
    entries = [each.entry for each in drafts]
    bulk.number(entries)
    bulk.create(entries)
    notes = ((each.entry.pk, each.note.salt, each.note.text) for each in drafts if each.note)
    bulk.insert(Note, ["entry", "salt", "text"], notes)
    bulk.stream(Unsealed, ["entry", "digest"], ((entry.pk, entry.digest()) for entry in entries))
    if news := [(entry.pk,) for entry in entries if entry.event in NEWS]:
        bulk.insert(News, ["entry"], news)
        wake("console.notify")

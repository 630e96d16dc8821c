"""Keeps what cannot be read, until a person deals with it."""

from collections.abc import Sequence

from django.db import transaction

from accounts.models import User
from common import clock
from common.errors import Conflict
from common.text import count, storable
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.formats import credentials
from triage.intake.items import BadRecord
from triage.models import DeadLetter, Source


def keep_records(source: Source, bad: Sequence[BadRecord], *, once: bool = False) -> None:
    """With `once`, what is already kept is not kept again."""
    for record in bad:
        if not record.is_fault:
            keep(source, record.text, str(record), link=record.link, once=once)
    if faults := [record for record in bad if record.is_fault]:
        text = "\n".join(record.text for record in faults)
        keep(source, text, f"{count(len(faults), 'unreadable record')}. {faults[0]}", once=once)


@transaction.atomic
def keep(source: Source, text: str, cause: str, *, link: str = "", once: bool = False) -> None:
    """`text` is decoded with surrogateescape, so that its bytes are kept as they came."""
    body = credentials.out_of_text(text, source.reader.secrets).encode(errors="surrogateescape")
    if once and source.dead_letters.filter(body=body).exists():
        return
    cause = storable(cause)
    DeadLetter.objects.create(
        source=source, received_at=clock.now(), body=body, cause=cause, link=link
    )
    trail.record(
        trail.draft(Event.LETTER_KEPT, queue_id=source.queue_id, source=source.name, why=cause)
    )


@transaction.atomic
def dismiss(letter: DeadLetter, *, actor: User) -> None:
    rights.require_supervisor(actor, letter.source.queue)
    settle(letter, Event.LETTER_DISMISSED, actor)


def settle(letter: DeadLetter, event: Event, actor: User) -> None:
    if not DeadLetter.objects.filter(pk=letter.pk, settled_at=None).update(settled_at=clock.now()):
        raise Conflict("Someone has already dealt with this dead letter.")
    source = letter.source
    trail.record(trail.draft(event, actor=actor, queue_id=source.queue_id, source=source.name))

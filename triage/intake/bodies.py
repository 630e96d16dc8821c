"""Takes in a webhook's body. What cannot be read is kept as a dead letter."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from django.db import transaction

from accounts.models import User
from common import clock
from common.errors import Conflict, TooLarge
from common.text import count, storable
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.formats import format_named
from triage.intake import retries
from triage.intake.cleaning import Incoming
from triage.intake.reading import read_alerts
from triage.intake.records import BadRecord, Unreadable
from triage.intake.storing import store
from triage.models import DeadLetter, Source

# More than fit in 10 MB of real alerts. It bounds what a body of tiny records can cost.
RECORDS_PER_BODY = 250_000
BATCH = 5_000


@dataclass(frozen=True)
class Receipt:
    accepted: int
    # Of those accepted, the retries that were already stored.
    repeats: int
    dead_letters: int


def receive(source: Source, body: bytes) -> Receipt:
    """On return, all of `body` is committed. It is also kept when `Unreadable` is raised."""
    try:
        alerts, bad = _read(source, body)
    except Unreadable as error:
        _keep(source, body, str(error))
        raise Unreadable(f"The body cannot be read. {error} It is kept in dead letters.") from error
    return _take(source, alerts, bad)


def keep_bad_records(source: Source, bad: Sequence[BadRecord]) -> None:
    if bad:
        body = "\n".join(record.text for record in bad).encode(errors="surrogateescape")
        _keep(source, body, f"{count(len(bad), 'unreadable record')}. {describe(bad[0])}")


def describe(record: BadRecord) -> str:
    return f"{record.place.capitalize()}: {record.cause}."


def retry(letter: DeadLetter, *, actor: User) -> Receipt:
    """Read the letter again, in the format that its source has now."""
    rights.require_supervisor(actor, letter.source.queue)
    alerts, bad = _read(letter.source, bytes(letter.body))
    with transaction.atomic():
        _settle(letter, Event.LETTER_RETRIED, actor)
        return _take(letter.source, alerts, bad)


@transaction.atomic
def dismiss(letter: DeadLetter, *, actor: User) -> None:
    rights.require_supervisor(actor, letter.source.queue)
    _settle(letter, Event.LETTER_DISMISSED, actor)


def _read(source: Source, body: bytes) -> tuple[list[Incoming], list[BadRecord]]:
    # A stray byte must not cost the alert. It shows as U+FFFD, and the original keeps it.
    text = io.TextIOWrapper(io.BytesIO(body), encoding="utf-8-sig", errors="surrogateescape")
    items = list(islice(read_alerts(text, format_named(source.format)), RECORDS_PER_BODY + 1))
    if len(items) > RECORDS_PER_BODY:
        raise TooLarge(f"A body may hold {RECORDS_PER_BODY:,} records. Send several.")
    alerts = [item for item in items if isinstance(item, Incoming)]
    bad = [item for item in items if isinstance(item, BadRecord)]
    if bad and not alerts:
        raise Unreadable(describe(bad[0]))
    return alerts, bad


@transaction.atomic
def _take(source: Source, alerts: list[Incoming], bad: list[BadRecord]) -> Receipt:
    new = 0
    for batch in (alerts[at : at + BATCH] for at in range(0, len(alerts), BATCH)):
        stored = store(source, batch)
        if stored < len(batch) and format_named(source.format).repeats_while_firing:
            stored += store(source, retries.still_firing(source, batch, clock.now()))
        new += stored
    keep_bad_records(source, bad)
    return Receipt(accepted=len(alerts), repeats=len(alerts) - new, dead_letters=len(bad))


@transaction.atomic
def _keep(source: Source, body: bytes, cause: str) -> None:
    cause = storable(cause)
    DeadLetter.objects.create(source=source, received_at=clock.now(), body=body, cause=cause)
    trail.record(
        trail.draft(Event.LETTER_KEPT, queue_id=source.queue_id, source=source.name, why=cause)
    )


def _settle(letter: DeadLetter, event: Event, actor: User) -> None:
    if not DeadLetter.objects.filter(pk=letter.pk, settled_at=None).update(settled_at=clock.now()):
        raise Conflict("Someone has already dealt with this dead letter.")
    source = letter.source
    trail.record(trail.draft(event, actor=actor, queue_id=source.queue_id, source=source.name))

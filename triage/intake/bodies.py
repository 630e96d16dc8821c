"""Takes in a body. What cannot be read is kept as a dead letter."""

import gzip
import io
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice

from django.db import transaction

from accounts.models import User
from common import clock
from common.errors import Refusal, TooLarge
from common.text import count
from trail.events import Event
from triage import rights
from triage.intake import letters, retries
from triage.intake.cleaning import Incoming
from triage.intake.items import BadRecord, Unreadable
from triage.intake.reading import Item, read_alerts
from triage.intake.records import records
from triage.intake.storing import store
from triage.models import DeadLetter, Source

# More than fit in 10 MB of `{"title":"a"},`. It bounds what a body of tinier records can cost.
RECORDS_PER_BODY = 750_000
# Each takes about a kilobyte once read, so a body with more is read twice, and not held.
RECORDS_HELD = 50_000
BATCH = 5_000
GZIP = b"\x1f\x8b"


@dataclass(frozen=True)
class Receipt:
    accepted: int = 0
    # Of those accepted, the retries that were already stored.
    repeats: int = 0
    dead_letters: int = 0
    skipped: int = 0

    def __add__(self, other: Receipt) -> Receipt:
        return Receipt(**{name: n + vars(other)[name] for name, n in vars(self).items()})

    def __str__(self) -> str:
        parts = {
            "Already stored": self.repeats,
            "Skipped, as no alerts": self.skipped,
            "Kept in dead letters": self.dead_letters,
        }
        more = "".join(f" {words}: {number:,}." for words, number in parts.items() if number)
        return f"Took in {count(self.accepted - self.repeats, 'alert')}.{more}"


def receive(source: Source, body: bytes) -> Receipt:
    """On return, all of `body` is committed. It is also kept when `Unreadable` is raised."""
    try:
        items = _read(source, body)
    except Unreadable as error:
        letters.keep(source, body.decode(errors="surrogateescape"), str(error))
        raise Unreadable(f"The body cannot be read. {error} It is kept in dead letters.") from error
    return take(source, items, is_live=True)


def unpacked(body: bytes, limit: int) -> bytes:
    """A broken gzip is handed back as it is, to be refused and kept like any other bad body."""
    with suppress(OSError, EOFError, zlib.error):
        if body.startswith(GZIP):
            body = gzip.GzipFile(fileobj=io.BytesIO(body)).read(limit + 1)
    if len(body) > limit:
        raise TooLarge(f"Unpacked, it may be {limit // 2**20} MB.")
    return body


def as_text(body: bytes) -> io.StringIO:
    # A stray byte must not cost the alert. It shows as U+FFFD, and the original keeps it.
    return io.StringIO(body.decode("utf-8-sig", errors="surrogateescape"), newline=None)


@transaction.atomic(savepoint=False)
def take(source: Source, items: Iterable[Item], *, is_live: bool) -> Receipt:
    """What is live was sent just now. A file may be old, or may have been ingested before."""
    rest, bad = iter(items), []
    total = accepted = new = 0
    while batch := list(islice(rest, BATCH)):
        bad += [item for item in batch if isinstance(item, BadRecord)]
        alerts = [item for item in batch if isinstance(item, Incoming)]
        stored = store(source, alerts) if alerts else 0
        if stored < len(alerts) and is_live and source.reader.repeats_while_firing:
            stored += store(source, retries.still_firing(source, alerts, clock.now()))
        total, accepted, new = total + len(batch), accepted + len(alerts), new + stored
    letters.keep_records(source, bad, once=not is_live)
    return Receipt(accepted, accepted - new, len(bad), total - accepted - len(bad))


def retry(letter: DeadLetter, *, actor: User) -> Receipt:
    """Read the letter again, as its source is read now."""
    rights.require_supervisor(actor, letter.source.queue)
    items = _read(letter.source, bytes(letter.body))
    with transaction.atomic():
        letters.settle(letter, Event.LETTER_RETRIED, actor)
        return take(letter.source, items, is_live=True)


def retry_all(source: Source, *, actor: User) -> Receipt:
    """Letters that still cannot be read stay, and are counted."""
    rights.require_supervisor(actor, source.queue)
    total = Receipt()
    for letter in source.dead_letters.filter(settled_at=None).defer("body").order_by("pk"):
        try:
            total += retry(letter, actor=actor)
        except Refusal:
            total += Receipt(dead_letters=1)
        # Each may be 10 MB.
        vars(letter).pop("body", None)
    return total


def _read(source: Source, body: bytes) -> Iterable[Item]:
    """Raises whatever it will raise before it returns."""
    if body.startswith(GZIP):
        raise Unreadable("It starts as gzip does, but is damaged or cut short.")
    found = _items(source, body)
    held = list(islice(found, RECORDS_HELD))
    total = faults = 0
    for total, item in enumerate(chain(held, found), start=1):
        faults += isinstance(item, BadRecord) and item.is_fault
        if total > RECORDS_PER_BODY:
            raise TooLarge(f"A body may hold {RECORDS_PER_BODY:,} records. Send several.")
    if faults == total > 0:
        raise Unreadable(str(held[0]))
    return held if total == len(held) else _items(source, body)


def _items(source: Source, body: bytes) -> Iterator[Item]:
    format = source.reader
    return read_alerts(records(as_text(body), format.header), format)

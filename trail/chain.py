"""The hash chain: one sealer at a time extends it, and signs its end."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.db import DatabaseError, InterfaceError, connection, transaction
from django.db.models import QuerySet

from common import bulk, clock
from common.locks import exclusive
from common.prepared import replanned
from trail import copies, hashing, signing
from trail.models import Checkpoint, Seal, Unsealed

logger = logging.getLogger(__name__)

BATCH = 900
EVERY_SECONDS = 2
# A checkpoint stays behind each hour and each time that the chain passes a multiple of this.
# The newest proves all before it, so the others only narrow down where a chain was rebuilt.
STRIDE = 100_000
HOUR = slice(len("2027-01-31T23"))


def seal() -> None:
    """Chain every entry that is waiting, and bring this machine's copy up to date."""
    while _unsealed(most=1):
        with exclusive("sealer"):
            _seal_batch()
            transaction.on_commit(_copy)
    # Another machine may have sealed, or this one have been killed before it copied.
    transaction.on_commit(_copy)


def end() -> tuple[int, str]:
    return next(iter(_last_seal()), (0, hashing.GENESIS))


@replanned
def _last_seal() -> QuerySet[Seal, tuple[int, str]]:
    return Seal.objects.order_by("-position").values_list("position", "hash")[:1]


@replanned
def _unsealed(*, most: int) -> QuerySet[Unsealed, tuple[int, str]]:
    return Unsealed.objects.order_by("pk").values_list("pk", "digest")[:most]


@contextmanager
def sealing() -> Iterator[None]:
    """For a command, which cannot count on a worker: seal while it runs, and when it ends."""
    done = threading.Event()

    def keep_up() -> None:
        while not done.wait(EVERY_SECONDS):
            _seal_if_able()
            connection.close()

    threading.Thread(target=keep_up, daemon=True).start()
    try:
        yield
    except BaseException:
        _seal_if_able()
        raise
    finally:
        done.set()
    seal()


def _seal_if_able() -> None:
    # The command reports the database's faults itself.
    with suppress(DatabaseError, InterfaceError):
        seal()


def _seal_batch() -> None:
    position, head = before = end()
    waiting = dict(_unsealed(most=BATCH))
    Unsealed.objects.filter(pk__among=waiting).delete()
    # Only meddling puts a sealed entry back in line. It must not hold up those behind it.
    for entry_id in Seal.objects.filter(entry__among=waiting).values_list("entry", flat=True):
        del waiting[entry_id]
    if not waiting:
        return
    seals = []
    for entry_id, digest in waiting.items():
        position, head = position + 1, hashing.link(head, digest)
        seals.append((position, entry_id, head))
    bulk.insert(Seal, ["position", "entry", "hash"], seals)
    at = hashing.moment(clock.now())
    number = _next_number(before, position, at)
    Checkpoint(
        **signing.sign("checkpoint", number=number, position=position, hash=head, at=at)
    ).save()


def _next_number(before: tuple[int, str], position: int, at: str) -> int:
    newest = copies.stored()
    number = newest["number"] if newest else 0
    if before != ((newest["position"], newest["hash"]) if newest else (0, hashing.GENESIS)):
        # A new signature must not vouch for a chain that was meddled with. The gap shows it.
        return number + 2
    moves_on = (
        newest is not None
        and newest["at"][HOUR] == at[HOUR]
        and newest["position"] // STRIDE == position // STRIDE
        and signing.holds("checkpoint", newest, [signing.public_key()])
    )
    return number if moves_on else number + 1


def _copy() -> None:
    try:
        copies.catch_up()
    except OSError as error:
        logger.error("The trail's checkpoint cannot be copied to this machine: %s", error)

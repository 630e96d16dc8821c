"""The two ways in which something may rightly be missing from the trail.

Each is signed by itself, since anyone who can write to the database can add an entry.
"""

from typing import Any

from django.db.models import QuerySet

from common import clock
from common.locks import exclusive
from trail import chain, copies, hashing, services, signing
from trail.events import Event
from trail.models import Entry, Note, Seal


def erase(entries: QuerySet[Entry], *, what: str, why: str, **subjects: Any) -> None:
    """Record an erasure in its transaction, and take with it the texts of `entries`."""
    ids = list(entries.filter(note__isnull=False).order_by("pk").values_list("pk", flat=True))
    Note.objects.filter(pk__among=ids).delete()
    signed = signing.sign("erasure", entries=ids)
    services.record(services.draft(Event.ERASED, why=why, what=what, signed=signed, **subjects))


def accept_restore(why: str) -> None:
    """From now on, checkpoints that lay beyond the chain's present end are no longer missed."""
    with exclusive("sealer"):
        position, at = _last_agreed(), hashing.moment(clock.now())
        signed = signing.sign("restore", position=position, at=at)
        services.record(services.draft(Event.RESTORED, why=why, position=position, signed=signed))
    chain.seal()


def _last_agreed() -> int:
    """The desk may have been started, and have sealed anew, before anyone thought of this."""
    end, _ = chain.end()
    kept = [each for each in copies.read() if each["position"] <= end]
    seals = Seal.objects.filter(pk__among=[each["position"] for each in kept])
    hashes = dict(seals.values_list("pk", "hash"))
    lost = [each["position"] for each in kept if hashes.get(each["position"]) != each["hash"]]
    return min([end, *(position - 1 for position in lost)])

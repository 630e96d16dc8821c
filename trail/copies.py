"""This machine's copy of the checkpoints, out of reach of whoever controls only the database.

A copy is made after its checkpoint has committed, so it can lag but never lead.
"""

import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db.models import QuerySet

from common.files import replacing
from common.prepared import replanned
from common.text import canonical
from trail import signing
from trail.models import Checkpoint, Seal
from trail.signing import Statement

NEWEST, EARLIER = "newest.json", "earlier.jsonl"


def folder() -> Path:
    return Path(settings.HOME, "checkpoints")


def read() -> list[Statement]:
    # The newest first: if it is set aside meanwhile, it is then read twice, not missed.
    return _read(NEWEST) + _read(EARLIER)


def newest() -> Statement | None:
    return next(iter(_read(NEWEST)), None)


def catch_up() -> None:
    if stored() in (None, newest()):
        return
    with _locked():
        old, new = newest(), stored()
        if not new or new == old or not signing.holds("checkpoint", new, signing.trusted_keys()):
            return
        if old and not _is_superseded(old, new):
            _append([old])
        with replacing(folder() / NEWEST) as file:
            file.write(f"{canonical(new)}\n".encode())


def add(checkpoints: Iterable[Statement]) -> None:
    with _locked():
        known = set(map(canonical, read()))
        _append(each for each in checkpoints if canonical(each) not in known)


def stored() -> Statement | None:
    """The database's newest."""
    return next(iter(_last_stored()), None)


@replanned
def _last_stored() -> QuerySet[Checkpoint, Any]:
    return Checkpoint.objects.order_by("-number").values()[:1]


def _is_superseded(old: Statement, new: Statement) -> bool:
    """One that the database contradicts is evidence, and must not be written over."""
    return (
        old["number"] == new["number"]
        and old["position"] <= new["position"]
        and Seal.objects.filter(position=old["position"], hash=old["hash"]).exists()
    )


def _read(name: str) -> list[Statement]:
    found = []
    with suppress(FileNotFoundError):
        for line in (folder() / name).read_bytes().split():
            # A crash or a full disk can tear a line. Its checkpoint is then appended again.
            with suppress(TypeError, ValueError):
                found.append(dict(json.loads(line)))
    return found


def _append(checkpoints: Iterable[Statement]) -> None:
    with (folder() / EARLIER).open("a") as file:
        # The break comes first, to end a torn line.
        file.writelines(f"\n{canonical(each)}" for each in checkpoints)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _locked() -> Iterator[None]:
    folder().mkdir(mode=0o700, exist_ok=True)
    with (folder() / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield

"""Adding, changing and removing runbooks: by upload, or by syncing a folder."""

import hashlib
import os
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path

from django.db import transaction

from accounts.models import User
from accounts.services import require_person
from agents.declared import FolderSpec
from agents.models import Question, Runbook
from agents.runbooks import reading
from common import clock
from common.errors import Conflict, Forbidden, Invalid
from common.locks import exclusive
from common.text import storable, written
from common.wake import wake
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.models import Queue

FILES_A_FOLDER = 10_000


def may_keep(user: User, runbook: Runbook) -> bool:
    """Agents follow a runbook, so it takes a supervisor of every queue that reads it."""
    if runbook.is_for_all:
        return user.is_superuser
    return set(runbook.queues.all()) <= set(rights.supervised_by(user))


def upload(name: str, content: bytes, queues: Sequence[Queue], *, actor: User) -> Runbook:
    """With no `queues` it is for all. It replaces an earlier upload of the same name."""
    require_person(actor)
    reading.require_readable(name := storable(name), len(content))
    if not (queues or actor.is_superuser):
        raise Invalid("Choose the queues that may read it.")
    for queue in queues:
        rights.require_supervisor(actor, queue)
    with exclusive("runbooks"):
        runbook = Runbook.objects.filter(folder="", name=name).first()
        if runbook and not may_keep(actor, runbook):
            raise Conflict(f"Another queue has a runbook named {name}. Rename the file.")
        runbook = runbook or Runbook(name=name, title=name)
        runbook.is_for_all = not queues
        _store(runbook, content, clock.now(), actor)
        runbook.queues.set(queues)
    return runbook


@transaction.atomic
def confirm(runbook: Runbook, *, actor: User) -> None:
    _require_keeper(actor, runbook)
    Runbook.objects.filter(pk=runbook.pk).update(reviewed_at=clock.now())
    _record("confirmed", runbook, actor)


@transaction.atomic
def remove(runbook: Runbook, *, actor: User) -> None:
    _require_keeper(actor, runbook)
    if runbook.folder:
        raise Conflict(f"It is synced from the folder {runbook.folder}. Remove it there.")
    _delete(runbook, actor)


@transaction.atomic
def add_question(runbook: Runbook, text: str, *, actor: User) -> None:
    _require_keeper(actor, runbook)
    _hold(runbook)
    runbook.questions.get_or_create(text=written(text, "question", required=True))
    _record("saved a question for", runbook, actor)
    wake("agents.index_runbooks")


@transaction.atomic
def drop_question(runbook: Runbook, question_id: int, *, actor: User) -> None:
    _require_keeper(actor, runbook)
    if runbook.questions.filter(pk=question_id).delete()[0]:
        _record("removed a question for", runbook, actor)


def sync(spec: FolderSpec) -> None:
    """Raises `Invalid` for what cannot be read. Its runbooks are kept, and the rest are synced."""
    known = dict(Runbook.objects.filter(folder=spec.name).values_list("name", "stamp"))
    try:
        files = _files(Path(spec.folder))
    except OSError as error:
        raise _unreadable(error) from error
    if known and not files:
        raise Invalid(f"{spec.folder} is empty. Is it mounted? Its runbooks are kept.")
    faults = []
    for name, path in files.items():
        try:
            _sync_file(spec, name, path, known.get(name))
        except OSError as error:
            faults.append(_unreadable(error))
    for name in known.keys() - files.keys():
        with exclusive("runbooks"):
            for runbook in Runbook.objects.filter(folder=spec.name, name=name).defer("content"):
                _delete(runbook, None)
    if faults:
        raise faults[0]


def restrict(spec: FolderSpec, only: Runbook | None = None) -> None:
    """Give a folder's runbooks the readers that it declares."""
    runbooks = Runbook.objects.filter(folder=spec.name, **({"pk": only.pk} if only else {}))
    runbooks.update(is_for_all=spec.queues is None, stale_after=spec.stale_after)
    queues = list(Queue.objects.filter(name__in=spec.queues or []))
    for runbook in runbooks.defer("content"):
        runbook.queues.set(queues)


def drop_folders(names: Sequence[str]) -> None:
    for runbook in Runbook.objects.filter(folder__in=names).defer("content"):
        _delete(runbook, None)


def _sync_file(spec: FolderSpec, name: str, path: Path, known_stamp: str | None) -> None:
    status = path.stat()
    if (stamp := f"{status.st_size} {status.st_mtime_ns}") == known_stamp:
        return
    content = path.read_bytes() if status.st_size <= reading.SIZE_LIMIT else b""
    changed_at = min(clock.now(), datetime.fromtimestamp(status.st_mtime, UTC))
    with exclusive("runbooks"):
        runbook = Runbook.objects.filter(folder=spec.name, name=name).first()
        runbook = runbook or Runbook(folder=spec.name, name=name, title=name)
        runbook.stamp = stamp
        _store(runbook, content, changed_at, None)
        restrict(FolderSpec.all().get(spec.name, spec), only=runbook)


def _unreadable(error: OSError) -> Invalid:
    return Invalid(f"{error.filename} cannot be read: {error.strerror}.")


def _files(folder: Path) -> dict[str, Path]:
    def fail(error: OSError) -> None:
        raise error

    found, inside = {}, folder.resolve()
    for parent, folders, names in os.walk(folder, onerror=fail):
        folders[:] = [name for name in folders if not name.startswith(".")]
        for path in (Path(parent, name) for name in names if not name.startswith((".", "~$"))):
            # A link must not publish a file from elsewhere on the machine.
            is_ours = path.is_file() and path.resolve().is_relative_to(inside)
            if path.suffix.lower() in reading.SUFFIXES and is_ours:
                found[storable(str(path.relative_to(folder)))[-500:]] = path
        if len(found) > FILES_A_FOLDER:
            raise Invalid(f"{folder} has over {FILES_A_FOLDER:,} documents.")
    return found


def _store(runbook: Runbook, content: bytes, changed_at: datetime, actor: User | None) -> None:
    digest, change = hashlib.sha256(content).hexdigest(), "changed" if runbook.pk else "added"
    is_new = digest != runbook.digest
    if is_new:
        runbook.content, runbook.digest = content, digest
        runbook.reviewed_at, runbook.indexed_with = changed_at, None
    runbook.save()
    if is_new or actor:
        _record(change, runbook, actor)
        wake("agents.index_runbooks")


def _delete(runbook: Runbook, actor: User | None) -> None:
    _hold(runbook)
    _record("removed", runbook, actor)
    runbook.delete()
    Question.objects.update(measured_at=None)


def _hold(runbook: Runbook) -> None:
    """Until the transaction ends, no other adds rows to it or removes it."""
    if not Runbook.objects.filter(pk=runbook.pk).select_for_update().values_list("pk"):
        raise Conflict("That runbook has just been removed.")


def _record(change: str, runbook: Runbook, actor: User | None) -> None:
    trail.record(trail.draft(Event.RUNBOOK, actor=actor, change=change, name=runbook.name))


def _require_keeper(user: User, runbook: Runbook) -> None:
    require_person(user)
    if not may_keep(user, runbook):
        raise Forbidden("Only a supervisor of all of its queues changes a runbook.")

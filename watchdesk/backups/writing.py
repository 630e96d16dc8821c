import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader

from common import clock
from common.errors import Conflict, Refusal
from common.files import replacing
from console.exports import files
from trail import chain, copies
from watchdesk.backups import tables

ABOUT = "desk.json"


def back_up(path: Path) -> None:
    if path.exists():
        raise Conflict(f"{path} exists already. Name a new file.")
    try:
        with replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            files.note("backup", None)
            chain.seal()
            _write(archive)
    except OSError as error:
        raise Refusal(f"Cannot write {path}: {error.strerror}.") from error


def _write(archive: ZipFile) -> None:
    migrations = MigrationLoader(None).graph.leaf_nodes()
    about = {
        "version": version("watchdesk"),
        "made_at": clock.now().isoformat(timespec="seconds"),
        "migrations": migrations,
        "secret_key": settings.SECRET_KEY,
        # Read before the snapshot, so that none is ahead of it.
        "checkpoints": copies.read(),
    }
    last_ids = {}
    with _snapshot():
        for name, table in tables.as_of(migrations).items():
            with archive.open(f"{name}.jsonl", "w", force_zip64=True) as member:
                for chunk in tables.dump(table):
                    member.write(chunk)
            if last := tables.last_id(table):
                last_ids[name] = last
    archive.writestr(ABOUT, json.dumps(about | {"last_ids": last_ids}))


@contextmanager
def _snapshot() -> Iterator[None]:
    """Django's own transactions would take SQLite's write lock, and so stop the desk."""
    mode = "DEFERRED" if connection.vendor == "sqlite" else "ISOLATION LEVEL REPEATABLE READ"
    with connection.cursor() as cursor:
        cursor.execute(f"BEGIN {mode}")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")

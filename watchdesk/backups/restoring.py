import json
import os
import zlib
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.exceptions import FieldDoesNotExist, ValidationError
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor

from approvals import transitions
from approvals.models import Proposal, State
from common.errors import Conflict, Invalid, Refusal
from common.files import replacing
from trail import copies, losses, proof
from trail.checking import Broken, Report
from trail.models import Entry
from triage import rekeying
from watchdesk.backups import tables
from watchdesk.backups.writing import ABOUT

# A row is read before its member's checksum is, so damage can show as any wrong shape.
DAMAGE = (
    *(BadZipFile, EOFError, NotImplementedError, zlib.error),
    *(FieldDoesNotExist, LookupError, StopIteration, TypeError, ValidationError, ValueError),
)


def restore(path: Path) -> Report:
    """Fill an empty database as the backup's version had it, then upgrade it to this one."""
    try:
        with ZipFile(path) as archive:
            about = json.loads(archive.read(ABOUT))
            _require_room(about["secret_key"])
            _load(archive, about)
    except OSError as error:
        raise Refusal(f"{error.filename or path}: {error.strerror}.") from error
    except DAMAGE as error:
        raise Invalid(f"{path} is damaged, or is not a backup. Nothing was restored.") from error
    except (DataError, IntegrityError) as error:
        cause = " ".join(str(error).split())
        raise Invalid(f"The database refuses a row. Nothing was restored. {cause}") from error
    call_command("migrate", verbosity=0, skip_checks=True)
    call_command("createcachetable", verbosity=0)
    rekeying.catch_up()
    doubt_approved()
    try:
        # Recording the restore first would excuse an end that the backup itself lacks.
        proof.verify(kept=about["checkpoints"])
    except Broken as broken:
        raise Refusal(
            f"The desk is restored, but its trail is not whole. {broken.fault}"
        ) from broken
    losses.accept_restore(f"From a backup made at {about['made_at']}.")
    return proof.verify()


def _require_room(key: str) -> None:
    if Entry._meta.db_table in connection.introspection.table_names() and Entry.objects.exists():
        raise Conflict(
            "This database holds a desk, and a restore overwrites none. Give it an empty one: "
            "another WATCHDESK_HOME, or another DATABASE_URL."
        )
    if key != settings.SECRET_KEY and os.environ.get("WATCHDESK_SECRET_KEY"):
        raise Conflict("WATCHDESK_SECRET_KEY is not the backup's key. Unset it for the restore.")
    if key != settings.SECRET_KEY and copies.read():
        raise Conflict(f"{settings.HOME} has another desk's key. Use another WATCHDESK_HOME.")


def _load(archive: ZipFile, about: dict[str, Any]) -> None:
    migrations = [(app, name) for app, name in about["migrations"]]
    executor = MigrationExecutor(connection)
    if not set(migrations) <= set(executor.loader.graph.nodes):
        raise Conflict(f"Watchdesk {about['version']} made this backup. Install that, or later.")
    plan = executor.migration_plan(migrations)
    if any(backwards for _, backwards in plan):
        raise Conflict("This database has newer tables than the backup. Give it one with none.")
    executor.migrate(migrations, plan)
    with transaction.atomic():
        for name, table in tables.as_of(migrations).items():
            with archive.open(f"{name}.jsonl") as lines:
                tables.load(table, lines)
            if last := about["last_ids"].get(name):
                tables.continue_after(table, last)
        connection.check_constraints()
        with replacing(settings.HOME / "secret_key") as file:
            file.write(about["secret_key"].encode())
        settings.SECRET_KEY = about["secret_key"]
        copies.add(about["checkpoints"])


@transaction.atomic
def doubt_approved() -> None:
    """What waited to run when the backup was made must not run a second time."""
    for proposal in Proposal.objects.filter(state=State.APPROVED):
        if transitions.take(proposal, State.APPROVED):
            why = "The desk was restored from a backup. This may have run after that was made."
            transitions.end(proposal, State.UNKNOWN, why)

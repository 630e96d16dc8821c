"""The checks that read the database."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, timedelta

from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from accounts import services
from agents.models.declarations import Declaration
from approvals.models import Action, Proposal, State
from common import clock, health, secrets
from console.models import Channel, Delivery
from trail import copies, signing
from trail.models import Checkpoint, Seal
from triage.models import DeadLetter, Source
from watchdesk import backlog
from watchdesk.doctor.groups import empty_groups
from watchdesk.doctor.results import Result, fault, note, ok

# Leases and heartbeats compare one machine's time with another's.
MOST_SKEW = timedelta(seconds=5)
VARIABLE = re.compile(r'"(?:token|secret|smtp)_env": ?"(\w+)"')


def schema() -> Result:
    is_sqlite = connection.vendor == "sqlite"
    # Connecting would make the file.
    if is_sqlite and not os.path.exists(connection.settings_dict["NAME"]):
        return note("There is no database yet.", "`watchdesk up` makes it.")
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if set(loader.applied_migrations) - set(loader.disk_migrations):
        return fault("A later Watchdesk has upgraded this database.", "Install that version.")
    if executor.migration_plan(loader.graph.leaf_nodes()):
        return note("The schema is not up to date.", "Any other command brings it up to date.")
    return ok(f"{connection.display_name} answers, and its schema is up to date.")


def clocks() -> Iterator[Result]:
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT clock_timestamp()")
            skew = abs(cursor.fetchone()[0].astimezone(UTC) - clock.now())
        if skew > MOST_SKEW:
            found = f"This machine's clock is {skew.total_seconds():,.0f} s from the database's."
            yield fault(found, "Run NTP on both.")


def workers() -> Iterator[Result]:
    if not health.alive():
        yield note("No worker is running.", "Start the desk with `watchdesk up`.")
        return
    silent, stalled = health.silent_lanes(), backlog.stalled(backlog.stages())
    for lane in silent:
        yield fault(f"No worker is running for {lane}.", f"Run: watchdesk worker {lane}")
    for stage in stalled:
        yield fault(
            f"Work has waited {stage.lag_seconds:,.0f} s for {stage.name}.",
            f"Read the {stage.lane} worker's log, and restart it if the wait keeps growing.",
        )
    if not (silent or stalled):
        yield ok("Each worker is running, and keeping up.")


def trail() -> Iterator[Result]:
    """Only its end: `trail verify` reads all of it."""
    copy, newest = copies.newest(), Checkpoint.objects.order_by("number").values().last()
    if newest and not signing.holds("checkpoint", newest, signing.trusted_keys()):
        yield fault(
            "This machine's secret key did not sign the trail's last checkpoint.",
            "Put back secret_key, or give every machine the same WATCHDESK_SECRET_KEY. After a "
            "change of key, set WATCHDESK_FORMER_TRAIL_KEYS.",
        )
    elif copy and not Seal.objects.filter(pk=copy["position"], hash=copy["hash"]).exists():
        yield fault(
            "The database lacks the last checkpoint that this machine saw.",
            "Run `watchdesk trail verify`. If you restored it, run `watchdesk trail restored`.",
        )
    elif newest and not copy:
        yield note("This machine has no copy of the checkpoints.", "A triage worker keeps one.")
    else:
        yield ok("The trail's end is signed, and agrees with this machine's copy.")


def credentials() -> Iterator[Result]:
    actions = Action.objects.filter(is_active=True).values_list("definition_json", flat=True)
    declared = [*actions, *Declaration.objects.values_list("spec_json", flat=True)]
    named = {
        *VARIABLE.findall(" ".join(declared)),
        *Source.objects.filter(is_active=True).values_list("secret_env", flat=True),
        *Channel.objects.filter(is_active=True).values_list("variable", flat=True),
    }
    for name in sorted(named - {""}):
        try:
            secrets.from_environment(name)
        except secrets.MissingSecret as missing:
            yield fault(f"The config names a credential, but {missing}.", "Set it, and restart.")


def people() -> Iterator[Result]:
    if services.needs_setup():
        yield note("There is no administrator.", "Run: watchdesk invite NAME --admin")
    for rows, what, remedy in (
        (DeadLetter.objects.filter(settled_at=None), "Dead letters", "Retry or dismiss them."),
        (
            Delivery.objects.filter(due_at=None),
            "Dead notifications",
            "Mend the receiver, and retry.",
        ),
        (
            Proposal.objects.filter(state=State.UNKNOWN),
            "Unknown outcomes",
            "Check, and settle them.",
        ),
    ):
        if number := rows.count():
            yield note(f"{what} wait for a person: {number:,}.", remedy)


CHECKS = [clocks, workers, trail, credentials, people, empty_groups]

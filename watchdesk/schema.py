import fcntl
from typing import cast

from django.apps import apps
from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from common import append_only, statistics
from triage import rekeying
from triage.models import Alert, Case

UNUSED = "triage_tally_key_a5d3f55b_like"


def ensure() -> None:
    """Create or upgrade the schema. Processes that start together take turns."""
    with (settings.HOME / "schema.lock").open("w") as lock, connection.cursor() as cursor:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if connection.vendor == "sqlite":
            cursor.execute("PRAGMA journal_mode=WAL")
            cursor.fetchall()
        else:
            # Other machines share the database and not the file.
            cursor.execute("SELECT pg_advisory_lock(hashtext('watchdesk schema'))")
        try:
            if not connection.introspection.table_names():
                _create()
            executor = MigrationExecutor(connection)
            if executor.migration_plan(executor.loader.graph.leaf_nodes()) or _was_cut_short():
                call_command("migrate", verbosity=0, skip_checks=True)
                call_command("createcachetable", verbosity=0)
                statistics.forget()
                statistics.refresh_if_grown(Case, Alert)
            rekeying.catch_up()
        finally:
            if connection.vendor == "postgresql":
                cursor.execute("SELECT pg_advisory_unlock(hashtext('watchdesk schema'))")


def _create() -> None:
    """What the migrations would make, in one transaction and in a fifth of the time."""
    executor = MigrationExecutor(connection)
    with connection.schema_editor() as editor:
        editor.create_model(cast(type[Model], executor.recorder.Migration))
        for model in apps.get_models():
            if model._meta.can_migrate(connection):
                editor.create_model(model)
        # PostgreSQL would keep this up for each alert, and nothing reads it.
        editor.deferred_sql = [sql for sql in editor.deferred_sql if UNUSED not in str(sql)]
        for table, key in append_only.TABLES.items():
            append_only.protect(editor, table, key)
        for app, name in executor.loader.disk_migrations:
            executor.recorder.record_applied(app, name)


def _was_cut_short() -> bool:
    """The cache's table is made after the last migration has been committed."""
    return settings.CACHES["default"]["LOCATION"] not in connection.introspection.table_names()

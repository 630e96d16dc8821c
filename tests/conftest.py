import os
import shutil
from datetime import UTC, datetime
from unittest.mock import patch

import pytest
from django.apps import apps
from django.contrib.auth.models import Permission
from django.contrib.contenttypes.models import ContentType
from django.core.management.commands import migrate
from django.db import connection
from hypothesis import HealthCheck, settings

from common import append_only, clock, memory
from tests.claude import KEY, Claude
from tests.helpers import Desk
from tests.live.desk import free_port
from tests.target import Mailbox, Target
from trail import copies
from triage import sampling
from watchdesk import schema

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("TEST_SKIP_NOTHING"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped: {report.longrepr[2]}"
    return report


def pytest_collection_finish():
    memory.settle()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        has_database = {"db", "transactional_db", "live"} & set(item.fixturenames)
        if not (has_database or item.get_closest_marker("django_db")):
            item.add_marker("any_size")


def pytest_terminal_summary(terminalreporter):
    if not os.environ.get("TEST_DATABASE_URL"):
        terminalreporter.write_line(
            "Ran on SQLite only. Set TEST_DATABASE_URL and TEST_REDIS_URL for PostgreSQL and Redis."
        )


@pytest.fixture(scope="session")
def django_db_use_migrations():
    """The tables are made as a new desk's are. tests/watchdesk/test_schema.py has the slow way."""
    handle = migrate.Command.handle

    def after_creating(*arguments, **options):
        if not connection.introspection.table_names():
            schema._create()
        return handle(*arguments, **options)

    with patch.object(migrate.Command, "handle", after_creating):
        yield True


@pytest.fixture(scope="session")
def django_db_setup(django_db_setup):
    """Emptying the tables between tests is the one thing that may get past the triggers."""
    flush = connection.ops.execute_sql_flush

    def flush_past_triggers(statements):
        with connection.schema_editor() as editor:
            for table in append_only.TABLES:
                append_only.unprotect(editor, table)
        flush(statements)
        with connection.schema_editor() as editor:
            for table, key in append_only.TABLES.items():
                append_only.protect(editor, table, key)

    connection.ops.execute_sql_flush = flush_past_triggers


@pytest.fixture(autouse=True)
def draws(request, monkeypatch):
    """Lots depend on ids, which differ from run to run. So only a chance of 1 is drawn, unless a
    test is about the draw itself.
    """
    if not request.node.get_closest_marker("fair_draws"):
        monkeypatch.setattr(sampling, "lot", lambda _: 0.999)


@pytest.fixture(autouse=True)
def _no_earlier_checkpoints():
    """Each test begins a new trail, which another's checkpoints would contradict."""
    shutil.rmtree(copies.folder(), ignore_errors=True)


@pytest.fixture
def time():
    with clock.simulated(datetime(2026, 3, 2, 12, tzinfo=UTC)) as simulation:
        yield simulation


@pytest.fixture(scope="session")
def applied():
    """A new desk's rows, which go in far quicker than its config is applied."""
    return {}


@pytest.fixture
def desk(db, time, applied):
    # The permissions get new ids whenever the tables have been emptied.
    if (edition := Permission.objects.latest("pk").pk) in applied:
        for model, rows in applied[edition].items():
            model.objects.bulk_create(model(**row) for row in rows)
    else:
        Desk(time)
        models = set(apps.get_models(include_auto_created=True)) - {Permission, ContentType}
        applied[edition] = {model: list(model.objects.values()) for model in models}
    return Desk.as_it_stands(time)


@pytest.fixture
def committed_desk(transactional_db, time):
    """A desk whose transactions really commit, for tests with threads or triggers."""
    return Desk(time)


@pytest.fixture
def target():
    with Target() as server:
        yield server


@pytest.fixture
def mailbox(settings):
    box = Mailbox(free_port())
    box.server.start()
    settings.SMTP_URL = box.url
    yield box
    box.server.stop()


@pytest.fixture
def claude(settings, monkeypatch):
    with Claude() as server:
        settings.MODEL_KEY = KEY
        monkeypatch.setenv("ANTHROPIC_BASE_URL", server.url)
        yield server
    assert server.faults == []

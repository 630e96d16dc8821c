import json

import pytest
from django.db import connection

from tests.helpers import ROOT
from tests.live.desk import LiveDesk

pytestmark = pytest.mark.by_database

DEFINITIONS = {
    "sqlite": "SELECT sql FROM sqlite_master WHERE type IN ('index', 'trigger') AND sql > ''",
    "postgresql": "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' "
    "UNION ALL SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
}


def shape():
    """Less the order of columns and the names of constraints, which follow a table's history."""
    found, look = [], connection.introspection
    with connection.cursor() as cursor:
        # Django's own migration gives this one wider ids than its model does.
        for table in set(look.table_names()) - {"auth_group_permissions"}:
            for each in look.get_table_description(cursor, table):
                found += [(table, each.name, each.type_code, each.display_size, each.null_ok)]
            for each in look.get_constraints(cursor, table).values():
                found += [(table, *sorted(each.items()))]
        for query in DEFINITIONS[connection.vendor], "SELECT app, name FROM django_migrations":
            cursor.execute(query)
            found += cursor.fetchall()
    return sorted(map(str, found))


def shape_after(folder, *commands):
    folder.mkdir()
    desk = LiveDesk(folder)
    desk.env["PYTHONPATH"] = str(ROOT)
    code = f"import json, {__name__} as here; print(json.dumps(here.shape()))"
    try:
        for command in commands:
            desk.run(*command.split())
        return json.loads(desk.run("shell", "--no-imports", "-c", code).stdout)
    finally:
        desk.close()


# The mark has CI run it on PostgreSQL too.
@pytest.mark.django_db
def test_a_new_desk_has_the_schema_that_the_migrations_make(tmp_path):
    made = shape_after(tmp_path / "new", "trail verify")

    assert made == shape_after(tmp_path / "migrated", "migrate", "createcachetable")

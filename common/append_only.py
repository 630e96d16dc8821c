"""Triggers with which the database itself refuses to change or remove a table's rows."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from common.text import ERASED

# Each with its key.
TABLES = {"trail_entry": "id", "trail_seal": "position", "agents_finding": "id"}
# Columns of free text, each with the one value that erasure may write over it.
ERASABLE = {"agents_finding": {"summary": ERASED, "evidence": "{}"}}


def protect(editor: BaseDatabaseSchemaEditor, table: str, key: str = "id") -> None:
    message, update, rewrite = f"'{table} is append-only'", "UPDATE", ""
    if blanks := ERASABLE.get(table):
        with editor.connection.cursor() as cursor:
            columns = editor.connection.introspection.get_table_description(cursor, table)
        update += " OF " + ", ".join(sorted(f'"{c.name}"' for c in columns if c.name not in blanks))
        differs = " OR ".join(f"NEW.{name} <> '{blank}'" for name, blank in blanks.items())
        rewrite = (
            f"CREATE TRIGGER {table}_refuse_rewrite BEFORE UPDATE ON {table} "
            f"FOR EACH ROW WHEN ({differs})"
        )
    if editor.connection.vendor == "postgresql":
        editor.execute(
            f"CREATE FUNCTION {table}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            f"RAISE EXCEPTION {message} USING ERRCODE = 'integrity_constraint_violation'; END $$"
        )
        refuse = f"EXECUTE FUNCTION {table}_refuse()"
        editor.execute(
            f"CREATE TRIGGER {table}_refuse BEFORE {update} OR DELETE OR TRUNCATE ON {table} "
            f"FOR EACH STATEMENT {refuse}"
        )
    else:
        refuse = f"BEGIN SELECT RAISE(ABORT, {message}); END"
        # INSERT OR REPLACE would remove the old row without firing a DELETE trigger.
        replacing = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {key} = NEW.{key})"
        for verb, condition in (update, ""), ("DELETE", ""), ("INSERT", replacing):
            name = f"{table}_refuse_{verb.split()[0].lower()}"
            editor.execute(f"CREATE TRIGGER {name} BEFORE {verb} ON {table} {condition} {refuse}")
    if rewrite:
        editor.execute(f"{rewrite} {refuse}")


def unprotect(editor: BaseDatabaseSchemaEditor, table: str) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(f"DROP FUNCTION {table}_refuse CASCADE")
        return
    for verb in "update", "delete", "insert", "rewrite":
        editor.execute(f"DROP TRIGGER IF EXISTS {table}_refuse_{verb}")


def append_only(table: str, key: str = "id") -> migrations.RunPython:
    """A migration step. SQLite drops triggers when it rebuilds a table: repeat it after one."""
    return migrations.RunPython(
        lambda _, editor: protect(editor, table, key), lambda _, editor: unprotect(editor, table)
    )

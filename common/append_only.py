"""Triggers with which the database itself refuses to change or remove a table's rows."""

from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def protect(editor: BaseDatabaseSchemaEditor, table: str, key: str = "id") -> None:
    message = f"'{table} is append-only'"
    if editor.connection.vendor == "postgresql":
        editor.execute(
            f"CREATE FUNCTION {table}_refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN "
            f"RAISE EXCEPTION {message} USING ERRCODE = 'integrity_constraint_violation'; END $$"
        )
        editor.execute(
            f"CREATE TRIGGER {table}_refuse BEFORE UPDATE OR DELETE OR TRUNCATE ON {table} "
            f"FOR EACH STATEMENT EXECUTE FUNCTION {table}_refuse()"
        )
        return
    # INSERT OR REPLACE would remove the old row without firing a DELETE trigger.
    replacing = f"WHEN EXISTS (SELECT 1 FROM {table} WHERE {key} = NEW.{key})"
    for verb, condition in ("UPDATE", ""), ("DELETE", ""), ("INSERT", replacing):
        editor.execute(
            f"CREATE TRIGGER {table}_refuse_{verb.lower()} BEFORE {verb} ON {table} {condition} "
            f"BEGIN SELECT RAISE(ABORT, {message}); END"
        )


def unprotect(editor: BaseDatabaseSchemaEditor, table: str) -> None:
    if editor.connection.vendor == "postgresql":
        editor.execute(f"DROP FUNCTION {table}_refuse CASCADE")
        return
    for verb in "update", "delete", "insert":
        editor.execute(f"DROP TRIGGER {table}_refuse_{verb}")


def append_only(table: str, key: str = "id") -> migrations.RunPython:
    """A migration step. SQLite drops triggers when it rebuilds a table: repeat it after one."""
    return migrations.RunPython(
        lambda _, editor: protect(editor, table, key), lambda _, editor: unprotect(editor, table)
    )

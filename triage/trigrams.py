"""The index of search texts: each character with the two that follow it.

A longer word is looked up by all its trigrams, and a shorter one as those that it begins.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection, transaction

from triage.models import Case, MoreText

LENGTH = 3
# A text ends so, for its last character to begin a trigram.
END = " " * (LENGTH - 1)
# Of one query. The rows that they find are read in any case.
MOST_ASKED = 100
PARTS = 20
TABLES = Case._meta.db_table, MoreText._meta.db_table
# Of SQLite's index, rewritten in one transaction.
PAGES = 500
# SQLite reads these two as the replacement character.
NONCHARACTERS = dict.fromkeys([0xFFFE, 0xFFFF], 0xFFFD)


def having(table: str, words: Sequence[str], limit: int, *, newest: bool) -> list[int]:
    """The ids of rows that may have all the words. For the `newest`, PostgreSQL reads them all."""
    whole = {word[at : at + LENGTH] for word in words for at in range(len(word) - LENGTH + 1)}
    begun = [word for word in words if len(word) < LENGTH]
    with connection.cursor() as cursor:
        grams = sorted(whole - _in_most(cursor, table, whole) or whole)[:MOST_ASKED]
        if connection.vendor == "postgresql":
            # The sum keeps the planner from walking the primary key instead.
            cursor.execute(
                f"SELECT id FROM {table} WHERE triage_trigrams(search_text) @@ %s::tsquery "
                + "AND strpos(search_text, %s) > 0 " * len(words)
                + f"{'ORDER BY id + 0 DESC' * newest} LIMIT {limit:d}",
                [_for_postgresql(grams, begun), *words],
            )
        else:
            cursor.execute(
                f"SELECT rowid FROM {table}_words(%s) ORDER BY rowid DESC LIMIT {limit:d}",
                [_for_sqlite(grams, [_beginning(cursor, table, word) for word in begun])],
            )
        return [row[0] for row in cursor.fetchall()]


def can_find(word: str) -> bool:
    """A PostgreSQL database with no encoding takes each byte for a character."""
    return (
        word.isascii()
        or connection.vendor != "postgresql"
        or connection.connection.info.parameter_status("server_encoding") != "SQL_ASCII"
    )


def has_indexes() -> bool:
    listing, parts = "SELECT name FROM sqlite_master", ["trigrams", "changed"]
    if connection.vendor == "postgresql":
        listing = "SELECT indexname FROM pg_indexes WHERE schemaname = current_schema"
        parts = ["trigrams"]
    with connection.cursor() as cursor:
        cursor.execute(listing)
        there = {row[0] for row in cursor.fetchall()}
    return all(f"{table}_{part}" in there for table in TABLES for part in parts)


def ensure_indexes(**_: object) -> None:
    """After any migration, since SQLite drops a table's triggers when it rebuilds the table."""
    with connection.cursor() as cursor:
        for table in TABLES:
            if table in connection.introspection.table_names():
                for statement in _POSTGRESQL if connection.vendor == "postgresql" else _SQLITE:
                    cursor.execute(statement.format(t=table))


def shedding_removed_words() -> Iterator[None]:
    """SQLite's index keeps them until it is rewritten. This yields between its transactions."""
    for table in TABLES if connection.vendor == "sqlite" else ():
        # A negative count starts a merge of the whole index, and a positive one goes on with it.
        pages = -PAGES
        while _merge(f"{table}_words", pages):
            pages = PAGES
            yield


def _merge(index: str, pages: int) -> bool:
    with transaction.atomic(), connection.cursor() as cursor:
        before = connection.connection.total_changes
        cursor.execute(f"INSERT INTO {index} ({index}, rank) VALUES ('merge', %s)", [pages])
        # The command itself counts as one change.
        return bool(connection.connection.total_changes > before + 1)


def _in_most(cursor: Any, table: str, grams: set[str]) -> set[str]:
    """Judging by a row from each part of the table. They cost most to look up, and tell least."""
    parts = ", ".join(f"({part})" for part in range(1, PARTS + 1))
    cursor.execute(
        f"WITH parts (part) AS (VALUES {parts}) SELECT (SELECT search_text FROM {table} "
        f"WHERE id <= (SELECT max(id) FROM {table}) * part / {PARTS} ORDER BY id DESC LIMIT 1) "
        "FROM parts"
    )
    texts = [row[0] or "" for row in cursor.fetchall()]
    return {gram for gram in grams if sum(gram in text for text in texts) > PARTS * 3 / 4}


def _for_postgresql(grams: list[str], begun: list[str]) -> str:
    def quoted(gram: str) -> str:
        return "'{}'".format(gram.replace("\\", "\\\\").replace("'", "''"))

    return " & ".join([*map(quoted, grams), *(f"{quoted(word)}:*" for word in begun)])


def _for_sqlite(grams: list[str], choices: list[list[str]]) -> str:
    def any_of(some: list[str]) -> str:
        return " OR ".join('"{}"'.format(gram.replace('"', '""')) for gram in some)

    return " AND ".join(f"({any_of(some)})" for some in [*([gram] for gram in grams), *choices])


def _beginning(cursor: Any, table: str, word: str) -> list[str]:
    """The trigrams in SQLite's index that begin with `word`, and one that need not be there."""
    word = word.translate(NONCHARACTERS)
    last = word.ljust(LENGTH, chr(sys.maxunicode))
    cursor.execute(
        f"SELECT term FROM {table}_trigrams WHERE term >= %s AND term < %s", [word, last]
    )
    return [*(row[0] for row in cursor.fetchall()), last]


# pg_trgm would leave out punctuation, and cannot find a word of under three characters.
_POSTGRESQL = [
    """CREATE OR REPLACE FUNCTION triage_trigrams(text) RETURNS tsvector
    LANGUAGE plpgsql IMMUTABLE STRICT COST 10000 AS $$
    DECLARE letter text; gram text := ''; grams text[] := ARRAY[]::text[];
    BEGIN
        FOREACH letter IN ARRAY string_to_array($1, NULL) LOOP
            gram := right(gram, 2) || letter;
            grams := grams || gram;
        END LOOP;
        RETURN array_to_tsvector(grams);
    END $$""",
    "CREATE INDEX IF NOT EXISTS {t}_trigrams ON {t} USING gin (triage_trigrams(search_text))",
    # Gathering them would take most of ANALYZE's time, and change no plan.
    "ALTER INDEX {t}_trigrams ALTER COLUMN 1 SET STATISTICS 0",
]
_ADD = "INSERT INTO {t}_words (rowid, search_text) VALUES (new.id, new.search_text);"
_DROP = (
    "INSERT INTO {t}_words ({t}_words, rowid, search_text) "
    "VALUES ('delete', old.id, old.search_text);"
)
_SQLITE = [
    "CREATE VIRTUAL TABLE IF NOT EXISTS {t}_words USING fts5(search_text, content='{t}', "
    "content_rowid='id', tokenize='trigram case_sensitive 1', detail='none', columnsize=0)",
    "CREATE VIRTUAL TABLE IF NOT EXISTS {t}_trigrams USING fts5vocab({t}_words, row)",
    "CREATE TRIGGER IF NOT EXISTS {t}_added AFTER INSERT ON {t} BEGIN " + _ADD + " END",
    "CREATE TRIGGER IF NOT EXISTS {t}_dropped AFTER DELETE ON {t} BEGIN " + _DROP + " END",
    "CREATE TRIGGER IF NOT EXISTS {t}_changed AFTER UPDATE OF search_text ON {t} "
    "WHEN old.search_text != new.search_text BEGIN " + _DROP + _ADD + " END",
]

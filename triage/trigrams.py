"""The index of search texts: each character with the two that follow it.

A longer word is looked up by all its trigrams, and a shorter one as those that it begins.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db import connection, transaction

from triage.models import Case, MoreText

LENGTH = 3
# A text ends so, for its last character to begin a trigram.
END = " " * (LENGTH - 1)
# Of one query. The rows that they find are read in any case.
MOST_ASKED = 100
TABLES = Case._meta.db_table, MoreText._meta.db_table
# Of SQLite's index, rewritten in one transaction.
PAGES = 500
# SQLite reads these two as the replacement character.
NONCHARACTERS = dict.fromkeys([0xFFFE, 0xFFFF], 0xFFFD)


def newest(table: str, words: Sequence[str], limit: int) -> list[int]:
    """The ids of the last rows that may have all the words."""
    whole = {word[at : at + LENGTH] for word in words for at in range(len(word) - LENGTH + 1)}
    begun = [word for word in words if len(word) < LENGTH]
    ask = _ask_postgresql if connection.vendor == "postgresql" else _ask_sqlite
    with connection.cursor() as cursor:
        return [row[0] for row in ask(cursor, table, sorted(whole)[:MOST_ASKED], begun, limit)]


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


def _ask_postgresql(cursor: Any, table: str, whole: list[str], begun: list[str], limit: int) -> Any:
    def quoted(gram: str) -> str:
        return "'{}'".format(gram.replace("\\", "\\\\").replace("'", "''"))

    wanted = " & ".join([*map(quoted, whole), *(f"{quoted(word)}:*" for word in begun)])
    # The sum keeps the planner from walking the primary key instead.
    cursor.execute(
        f"SELECT id FROM {table} WHERE triage_trigrams(search_text) @@ %s::tsquery "
        "ORDER BY id + 0 DESC LIMIT %s",
        [wanted, limit],
    )
    return cursor.fetchall()


def _ask_sqlite(cursor: Any, table: str, whole: list[str], begun: list[str], limit: int) -> Any:
    def quoted(gram: str) -> str:
        return '"{}"'.format(gram.replace('"', '""'))

    wanted = list(map(quoted, whole))
    for word in (word.translate(NONCHARACTERS) for word in begun):
        sql = f"SELECT term FROM {table}_trigrams WHERE term >= %s AND term <= %s"
        cursor.execute(sql, [word, word + "\U0010ffff" * (LENGTH - len(word))])
        if not (any_of := [quoted(row[0]) for row in cursor.fetchall()]):
            return []
        wanted.append(f"({' OR '.join(any_of)})")
    cursor.execute(
        f"SELECT rowid FROM {table}_words WHERE {table}_words MATCH %s "
        "ORDER BY rowid DESC LIMIT %s",
        [" AND ".join(wanted), limit],
    )
    return cursor.fetchall()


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

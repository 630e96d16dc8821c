"""Finds cases by any part of any word in their alerts' titles, entities and descriptions.

Both databases index trigrams, so both find just what a scan would. A word of two letters or digits
is looked up as every trigram that it can begin.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from django.db import connection, transaction
from django.db.models import F, Model, Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from common import bulk
from common.text import key_of, storable
from triage.models import Case, MoreText

WORDS = 20
# The column is written and indexed again whenever it grows, so it is kept short.
OWN_TEXT = 2_000
# With more matches than this, walking the list in its order soon meets enough of them.
FEW = 2_000
# A word is common if more than this many of the most recent cases have it.
COMMON, RECENT = 10, 3_000
TRIGRAM = 3
PAIR = re.compile("[a-z0-9]{2}")
# What follows a pair in stored text. It is kept to ASCII so that the trigrams can be listed.
FOLLOWERS = " -~"
ODDLY_FOLLOWED = re.compile(f"(?<=({PAIR.pattern}))[^{FOLLOWERS}]")
TABLES = Case._meta.db_table, MoreText._meta.db_table
# Of the index, rewritten in one transaction.
PAGES = 500


def matching(cases: QuerySet[Case], query: str) -> QuerySet[Case]:
    """Those with every word of `query`."""
    own = []
    for word in dict.fromkeys(storable(query).casefold().split()[:WORDS]):
        more = _containing(MoreText.objects.all(), [word]).values_list("case", flat=True)
        if ids := list(more[: FEW + 1]):
            elsewhere = Q(pk__among=ids) if len(ids) <= FEW else Q(pk__in=more)
            cases = cases.filter(_has(Case, [word]) | elsewhere)
        else:
            own.append(word)
    return _containing(cases, own)


def stored(text: str) -> str:
    """Where another character follows a pair, the pair is said again before a space."""
    text = text.casefold()
    again = () if text.isascii() and text.isprintable() else ODDLY_FOLLOWED.findall(text)
    return " ".join([text, *dict.fromkeys(again), ""]) if text else ""


def absorb(case: Case, texts: Iterable[str]) -> str:
    """Add the words that the case lacks. Returns those for which it has no room."""
    words = dict.fromkeys(word for text in texts for word in text.casefold().split())
    new = stored(" ".join(word for word in words if word not in case.search_text))
    if len(case.search_text) + len(new) > OWN_TEXT:
        return new
    case.search_text += new
    return ""


def keep_more(rows: Iterable[tuple[int, str]]) -> None:
    fields = ["case", "digest", "search_text"]
    digested = ((case_id, key_of(text), text) for case_id, text in rows)
    bulk.insert(MoreText, fields, digested, on_conflict="DO NOTHING")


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


def _containing(rows: "QuerySet[Any]", words: list[str]) -> "QuerySet[Any]":
    return rows.filter(_has(rows.model, words))


def _has(model: type[Model], words: list[str]) -> Q:
    scan = Q(*map(_scanned_for, words))
    long = [word for word in words if len(word) >= TRIGRAM]
    pairs = [word for word in words if PAIR.fullmatch(word)]
    if not long and not pairs:
        return scan
    # Neither planner can tell where in the table the matches are, so the index is asked apart.
    ids = (
        _ask_postgresql(model, words, pairs, scan)
        if connection.vendor == "postgresql"
        else _ask_sqlite(model, long, pairs)
    )
    if ids is None:
        return scan
    return scan & (Q(pk__among=ids) if len(ids) <= FEW else Q(pk__lte=ids[0]))


def _scanned_for(word: str) -> Q:
    if len(word) >= TRIGRAM:
        return Q(search_text__contains=word)
    # Given LIKE, PostgreSQL may take it for rare, and with no index to use would read every row.
    return Q(GreaterThan(StrIndex("search_text", Value(word)), 0))


def _ask_postgresql(
    model: type[Model], words: list[str], pairs: list[str], scan: Q
) -> list[int] | None:
    """The newest matches, or None for words so common now that listing them costs more."""
    recent = f"SELECT search_text FROM {model._meta.db_table} ORDER BY id DESC LIMIT {RECENT}"
    has_all = " AND ".join(["strpos(search_text, %s) > 0"] * len(words))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM ({recent}) r WHERE {has_all} LIMIT 1 OFFSET {COMMON}", words)
        if cursor.fetchone():
            return None
    begun = (Q(search_text__regex=f"{pair}[{FOLLOWERS}]") for pair in pairs)
    # The sum keeps the planner from walking the primary key instead.
    newest_first = model._default_manager.filter(scan, *begun).order_by((F("pk") + 0).desc())
    return list(newest_first.values_list("pk", flat=True)[: FEW + 1])


def _ask_sqlite(model: type[Model], words: list[str], pairs: list[str]) -> list[int]:
    """The newest rows that have the words' trigrams."""
    grams = {word[at : at + TRIGRAM] for word in words for at in range(len(word) - TRIGRAM + 1)}
    followers = list(map(chr, range(ord(FOLLOWERS[0]), ord(FOLLOWERS[-1]) + 1)))
    any_of = [
        *([gram] for gram in sorted(grams)[:100]),
        *([p + f for f in followers] for p in pairs),
    ]
    wanted = " AND ".join(f"({' OR '.join(map(_quoted, each))})" for each in any_of)
    index = f"{model._meta.db_table}_words"
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT rowid FROM {index} WHERE {index} MATCH %s ORDER BY rowid DESC LIMIT %s",
            [wanted, FEW + 1],
        )
        return [row[0] for row in cursor.fetchall()]


def _quoted(gram: str) -> str:
    return '"{}"'.format(gram.replace('"', '""'))


_POSTGRESQL = [
    "CREATE EXTENSION IF NOT EXISTS pg_trgm",
    "CREATE INDEX IF NOT EXISTS {t}_words ON {t} USING gin (search_text gin_trgm_ops)",
]
_ADD = "INSERT INTO {t}_words (rowid, search_text) VALUES (new.id, new.search_text);"
_DROP = (
    "INSERT INTO {t}_words ({t}_words, rowid, search_text) "
    "VALUES ('delete', old.id, old.search_text);"
)
_SQLITE = [
    "CREATE VIRTUAL TABLE IF NOT EXISTS {t}_words USING fts5(search_text, content='{t}', "
    "content_rowid='id', tokenize='trigram case_sensitive 1', detail='none', columnsize=0)",
    "CREATE TRIGGER IF NOT EXISTS {t}_added AFTER INSERT ON {t} BEGIN " + _ADD + " END",
    "CREATE TRIGGER IF NOT EXISTS {t}_dropped AFTER DELETE ON {t} BEGIN " + _DROP + " END",
    "CREATE TRIGGER IF NOT EXISTS {t}_changed AFTER UPDATE OF search_text ON {t} "
    "WHEN old.search_text != new.search_text BEGIN " + _DROP + _ADD + " END",
]

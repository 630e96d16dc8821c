"""Finds cases by any part of any word in their alerts' titles, entities and descriptions."""

from collections.abc import Iterable

from django.db import connection
from django.db.models import Model, Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from common import bulk
from common.text import key_of, storable
from triage import trigrams
from triage.models import Case, MoreText

WORDS = 20
# The column is written and indexed again whenever it grows, so it is kept short.
OWN_TEXT = 2_000
# With more matches than this, walking the list in its order soon meets enough of them.
FEW = 2_000
# A word is common if more than this many of the most recent cases have it.
COMMON, RECENT = 10, 3_000


def matching(cases: QuerySet[Case], query: str) -> QuerySet[Case]:
    """Those with every word of `query`."""
    own = []
    for word in dict.fromkeys(storable(query).casefold().split()[:WORDS]):
        more = MoreText.objects.filter(_has(MoreText, [word])).values_list("case", flat=True)
        if ids := list(more[: FEW + 1]):
            elsewhere = Q(pk__among=ids) if len(ids) <= FEW else Q(pk__in=more)
            cases = cases.filter(_has(Case, [word]) | elsewhere)
        else:
            own.append(word)
    return cases.filter(_has(Case, own)) if own else cases


def stored(text: str) -> str:
    return text.casefold() + trigrams.END if text else ""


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


def _has(model: type[Model], words: list[str]) -> Q:
    # Given LIKE, PostgreSQL may take a word for rare, and read every row so as to sort them.
    scan = Q(*(GreaterThan(StrIndex("search_text", Value(word)), 0) for word in words))
    table = model._meta.db_table
    if _are_common(table, words):
        return scan
    # To look up a short word is to list all its matches.
    short = [word for word in words if len(word) < trigrams.LENGTH and len(words) > 1]
    telling = [word for word in words if not (word in short and _are_common(table, [word]))]
    # Neither planner can tell where in the table the matches are, so the index is asked apart.
    ids = trigrams.newest(table, telling or words, FEW + 1)
    return scan & (Q(pk__among=ids) if len(ids) <= FEW else Q(pk__lte=ids[0]))


def _are_common(table: str, words: list[str]) -> bool:
    recent = f"SELECT search_text FROM {table} ORDER BY id DESC LIMIT {RECENT}"
    place = "strpos" if connection.vendor == "postgresql" else "instr"
    has_all = " AND ".join([f"{place}(search_text, %s) > 0"] * len(words))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM ({recent}) r WHERE {has_all} LIMIT 1 OFFSET {COMMON}", words)
        return cursor.fetchone() is not None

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
# A word is common at a place in the table if more than this many of the rows before it have it.
COMMON, SAMPLED = 10, 3_000
NEWEST, HALFWAY = "", "WHERE id <= (SELECT max(id) / 2 FROM {})"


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
    """Neither planner can tell where in the table the matches are, so the index is asked apart."""
    # Given LIKE, PostgreSQL may take a word for rare, and read every row so as to sort them.
    scan = Q(*(GreaterThan(StrIndex("search_text", Value(word)), 0) for word in words))
    table = model._meta.db_table
    are_recent = _are_common(table, words, NEWEST)
    # A word that is common only lately may have too few matches to fill a page.
    if are_recent and _are_common(table, words, HALFWAY):
        return scan
    if not (words := list(filter(trigrams.can_find, words))):
        return scan
    # To look up a short word is to list all its matches.
    short = [word for word in words if len(word) < trigrams.LENGTH and len(words) > 1]
    common = [w for w in short if all(_are_common(table, [w], at) for at in (NEWEST, HALFWAY))]
    telling = [word for word in words if word not in common] or words
    ids = trigrams.having(table, telling, FEW + 1, newest=not are_recent)
    if len(ids) <= FEW:
        return scan & Q(pk__among=ids)
    return scan if are_recent else scan & Q(pk__lte=ids[0])


def _are_common(table: str, words: list[str], where: str) -> bool:
    rows = f"SELECT search_text FROM {table} {where.format(table)} ORDER BY id DESC LIMIT {SAMPLED}"
    place = "strpos" if connection.vendor == "postgresql" else "instr"
    has_all = " AND ".join([f"{place}(search_text, %s) > 0"] * len(words))
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT 1 FROM ({rows}) r WHERE {has_all} LIMIT 1 OFFSET {COMMON}", words)
        return cursor.fetchone() is not None

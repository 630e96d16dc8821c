"""Finds cases by any part of any word in their alerts' titles, entities and descriptions."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from pyroaring import BitMap64 as Ids

from common import bulk
from common.prepared import LAST_ID
from common.text import key_of, storable
from triage.grams import Index, has
from triage.models import Case, MoreText

WORDS = 20
# The column is written again whenever it grows, so it is kept short.
OWN_TEXT = 2_000
# With more matches than this, walking the list in its order soon meets enough of them.
FEW = 2_000


def matching(cases: QuerySet[Case], query: str) -> QuerySet[Case]:
    """All those with every word of `query`."""
    if not (words := _words(query)):
        return cases
    others = _with_more_text(cases, words)
    if (few := _few(Index(Case), words)) is not None:
        return cases.filter(pk__among=_having(Case.objects.all(), words, few) | others)
    return cases.filter(has(words) | Q(pk__in=Case.objects.filter(pk__among=others).values("pk")))


def newest(cases: QuerySet[Case], query: str, most: int, before: int = LAST_ID) -> QuerySet[Case]:
    """The first `most` of `matching` by falling id, for a cost that follows their number.

    It may give more, so cut it to length, and filter `cases` beforehand.
    """
    cases = (cases.filter(pk__lt=before) if before < LAST_ID else cases).order_by("-pk")
    if not (words := _words(query)):
        return cases
    own = _newest_by_own_text(cases, words, most, before)[-most:]
    contenders = cases.filter(pk__gt=own.min()) if len(own) == most else cases
    return cases.filter(pk__among=own | _with_more_text(contenders, words))


def stored(text: str) -> str:
    return f"{text.casefold()} " if text else ""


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


def _words(query: str) -> list[str]:
    return list(dict.fromkeys(storable(query).casefold().split()[:WORDS]))


def _newest_by_own_text(cases: QuerySet[Case], words: list[str], most: int, before: int) -> Ids:
    found, tried, patience = Ids(), 0, FEW
    for some in _from_the_newest(Index(Case).candidates(words, before), 2 * most):
        # If few of the matches are in the list, it may be the shorter of the two.
        if (tried := tried + len(some)) > patience:
            patience = 2 * tried
            if len(listed := _ids(cases, most=patience)) < patience:
                return _having(cases, words, listed)
        found |= _having(cases, words, some)
        if len(found) >= most:
            break
    return found


def _from_the_newest(sets: Iterator[Ids], size: int) -> Iterator[Ids]:
    """In growing pieces."""
    for ids in sets:
        while ids:
            yield (some := ids[-size:])
            ids, size = ids - some, size + 2 * len(some)


def _with_more_text(cases: QuerySet[Case], words: list[str]) -> Ids:
    """Of the cases that have a word only in their further texts, at least those in `cases`."""
    index, elsewhere = Index(MoreText), {}
    for word in words:
        if (few := _few(index, [word])) is not None:
            elsewhere[word] = _having(MoreText.objects.all(), [word], few, "case")
        else:
            texts = MoreText.objects.filter(has([word]), case=OuterRef("pk"))
            elsewhere[word] = _ids(cases.filter(Exists(texts)))
    found = Ids().union(*elsewhere.values())
    for word, there in elsewhere.items():
        found = found & there | _having(Case.objects.all(), [word], found - there)
    return found


def _few(index: Index, words: list[str]) -> Ids | None:
    found = Ids()
    for ids in index.candidates(words):
        if len(found := found | ids) > FEW:
            return None
    return found


def _having(rows: QuerySet[Any], words: list[str], ids: Ids, column: str = "pk") -> Ids:
    return _ids(rows.filter(has(words), pk__among=ids), column) if ids else ids


def _ids(rows: QuerySet[Any], column: str = "pk", most: int | None = None) -> Ids:
    return Ids(rows.order_by().values_list(column, flat=True)[:most])

"""Finds cases by any part of any word in their alerts' titles, entities and descriptions."""

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from django.db.models import OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull
from pyroaring import BitMap64 as Ids

from common import bulk
from common.prepared import LAST_ID, prepared
from common.text import key_of, storable
from triage.grams import Index, has
from triage.models import Case, MoreText

WORDS = 20
# The column is written again whenever it grows, so it is kept short.
OWN_TEXT = 2_000
# With more matches than this, walking the list in its order soon meets enough of them.
FEW = 2_000
# By word, the cases that have it in their further texts, or None if those are more than a few.
Further = dict[str, Ids | None]


def matching(cases: QuerySet[Case], query: str) -> QuerySet[Case]:
    """All those with every word of `query`, and the open cases that such ones are merged into."""
    if not (words := _words(query)):
        return cases
    further = _further(words)
    wanted, leads = _with_all(further), _leads(further)
    if (others := _union(further)) is not None and (own := _few(Index(Case), words)) is not None:
        return cases.filter(pk__among=_meeting(Case.objects.all(), wanted, own | others) | leads)
    return cases.filter(wanted | _is_among(leads))


def newest(cases: QuerySet[Case], query: str, most: int) -> QuerySet[Case]:
    """The first `most` of `matching` by falling id. Of `cases`, it keeps only the filters."""
    return with_ids(newest_ids(cases, query, most))


def with_ids(ids: Collection[int]) -> QuerySet[Case]:
    """Filtered again, a page that lost a case meanwhile would pass for the last."""
    return Case.objects.filter(pk__among=ids).order_by("-pk")


def newest_ids(cases: QuerySet[Case], query: str, most: int, before: int = LAST_ID) -> list[int]:
    """The highest `most` of `matching`, for a cost that follows their number."""
    cases = (cases.filter(pk__lt=before) if before < LAST_ID else cases).order_by("-pk")
    if not (words := _words(query)):
        return list(_ids(cases, most=most))
    found = _first(cases, has(words), Index(Case).candidates(words, before), most)
    if len(found) >= most:
        cases = cases.filter(pk__gt=found[-most])
    further = _further(words)
    found |= _first_by_further_text(cases, further, most) | _meeting(cases, Q(), _leads(further))
    return list(found[-most:])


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


def _further(words: list[str]) -> Further:
    index, texts = Index(MoreText), MoreText.objects.all()
    return {
        word: None if few is None else _meeting(texts, has([word]), few, "case")
        for word, few in ((word, _few(index, [word])) for word in words)
    }


def _union(further: Further) -> Ids | None:
    known = [ids for ids in further.values() if ids is not None]
    return Ids().union(*known) if len(known) == len(further) else None


def _with_all(further: Further) -> Q:
    """Each word may be in the case's own text or in a further one."""
    return Q(
        *(
            has([word]) | (_has_further(word) if ids is None else _is_among(ids))
            for word, ids in further.items()
        )
    )


def _has_further(word: str) -> Q:
    # Given EXISTS, PostgreSQL may read every case's texts before it looks at the first case.
    texts = MoreText.objects.filter(has([word]), case=OuterRef("pk"))
    return Q(IsNull(Subquery(texts.values("pk")[:1]), False))


def _is_among(ids: Ids) -> Q:
    """Beside an OR, PostgreSQL would go through a plain list for each row. This it hashes."""
    return Q(pk__in=Case.objects.filter(pk__among=ids).values("pk") if ids else [])


def _leads(further: Further) -> Ids:
    """Members have no rows of their own in a queue."""
    return _meeting(Case.objects.all(), _with_all(further), Ids(_open_members()), "lead")


@prepared
def _open_members() -> QuerySet[Case, int]:
    leads = Case.objects.filter(member_count__gt=0, closed_at=None)
    return Case.objects.filter(lead__in=leads.values("pk")).values_list("pk", flat=True)


def _first_by_further_text(cases: QuerySet[Case], further: Further, most: int) -> Ids:
    wanted = _with_all(further)
    if (others := _union(further)) is not None:
        return _meeting(cases, wanted, others)
    if len(listed := _ids(cases.order_by(), most=FEW)) < FEW:
        return _first(cases, wanted, [listed], most)
    # A common word fills most pages from the top of the list.
    if len(found := _first(cases, wanted, [_ids(cases, most=FEW)], most)) >= most:
        return found
    own, more = Index(Case), Index(MoreText)
    places = [[Ids().union(*index.candidates([w])) for index in (own, more)] for w in further]
    of_cases, of_texts = min(places, key=lambda both: sum(map(len, both)))
    with_rarest = of_cases | _meeting(MoreText.objects.all(), Q(), of_texts, "case")
    return _first(cases, wanted, [with_rarest], most)


def _first(cases: QuerySet[Case], wanted: Q, candidates: Iterable[Ids], most: int) -> Ids:
    """At least the newest `most` of the candidates that are listed and wanted."""
    found, tried, patience = Ids(), 0, FEW
    for some in _from_the_newest(candidates, 2 * most):
        # If few of the matches are in the list, it may be the shorter of the two.
        if (tried := tried + len(some)) > patience:
            patience = 2 * tried
            if len(listed := _ids(cases.order_by(), most=patience)) < patience:
                return _meeting(cases, wanted, listed)
        found |= _meeting(cases, wanted, some)
        if len(found) >= most:
            break
    return found


def _from_the_newest(sets: Iterable[Ids], size: int) -> Iterator[Ids]:
    """In growing pieces."""
    for ids in sets:
        while ids:
            yield (some := ids[-size:])
            ids, size = ids - some, size + 2 * len(some)


def _few(index: Index, words: list[str]) -> Ids | None:
    found = Ids()
    for ids in index.candidates(words):
        if len(found := found | ids) > FEW:
            return None
    return found


def _meeting(rows: QuerySet[Any], wanted: Q, ids: Ids, column: str = "pk") -> Ids:
    return _ids(rows.filter(wanted, pk__among=ids).order_by(), column) if ids else ids


def _ids(rows: QuerySet[Any], column: str = "pk", most: int | None = None) -> Ids:
    return Ids(rows.values_list(column, flat=True)[:most])

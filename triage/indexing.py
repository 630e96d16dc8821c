"""Writes the index of search texts, a block at a time and apart from intake.

A search reads the rows that are newer than the last block, and those that have changed, so it is
whole however far behind this is. That rests on ids being committed in their order, as they are
under `changing_cases`.
"""

from array import array
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Q, QuerySet
from django.db.models.functions import Length
from pyroaring import BitMap64 as Ids

from common import bulk, wake
from common.locks import exclusive
from common.prepared import prepared, replanned
from triage import grams
from triage.grams import GRAMS, Table
from triage.models import Case, ChangedText, MoreText, SearchBlock, SearchPosting

TABLES: list[Table] = [Case, MoreText]
LOCK = "search index"
# A block is full at either.
ROWS, CHARACTERS = 8_192, 2_000_000
# Every search reads the rows that wait, so they are indexed at either of these.
WAITING, WAITING_CHARACTERS = 1_000, 250_000
# With more rows changed than this, the block that has most of them is written again.
CHANGED = 1_000


class Reach(NamedTuple):
    """How far a run of rows goes within its limits, and whether it has room for more."""

    last: int
    is_open: bool


def note_changes(table: Table, ids: Iterable[int], *, erased: bool = False) -> None:
    """In the transaction that changes their search texts."""
    rows = ((table._meta.db_table, pk, erased) for pk in ids)
    bulk.insert(ChangedText, ["table", "row", "is_erased"], rows)


def step() -> bool:
    """Write the blocks that are most due, and say whether there were any."""
    has_written = False
    for table in TABLES:
        if block := _outdated(table):
            _write(table, block, block.first)
        has_written |= _extend(table) or block is not None
    return has_written


def is_behind() -> bool:
    """Whether a whole block waits. Less is left for a later turn: adding to one rewrites it."""
    return any(
        _outdated(table) or not _reach(table, grams.Index(table).last + 1, ROWS, CHARACTERS).is_open
        for table in TABLES
    )


def shed_erased() -> None:
    """A block has pieces of an erased row's words until it is written again."""
    # One that is being stored just now may have been read before the erasure.
    with exclusive(LOCK):
        pass
    for table in TABLES:
        while not wake.stopping.is_set() and (block := _with_erased(table)):
            _write(table, block, block.first)


def _extend(table: Table) -> bool:
    """If enough rows wait, add them to the last block, or to a new one if that is full."""
    name = table._meta.db_table
    block = next(iter(_last_block(name)), None)
    end = block.last if block else 0
    if _reach(table, end + 1, WAITING, WAITING_CHARACTERS).is_open:
        return False
    if not block or (last := _reach(table, block.first, ROWS, CHARACTERS).last) <= end:
        block = SearchBlock(table=name, first=end + 1)
        last = _reach(table, block.first, ROWS, CHARACTERS).last
    block.last = last
    _write(table, block, end + 1)
    return True


def _reach(table: Table, first: int, rows: int, characters: int) -> Reach:
    last = first - 1
    for last, size in _sizes(first, table=table, most=rows):
        rows, characters = rows - 1, characters - size
        if not rows or characters <= 0:
            return Reach(last, is_open=False)
    return Reach(last, is_open=True)


@prepared
def _last_block(table: str) -> QuerySet[SearchBlock]:
    return SearchBlock.objects.filter(table=table).order_by("-first")[:1]


@replanned
def _sizes(first: int, *, table: Table, most: int) -> QuerySet[Any, tuple[int, int]]:
    sizes = table.objects.filter(pk__gte=first).values_list("pk", Length("search_text"))
    return sizes.order_by("pk")[:most]


def _outdated(table: Table) -> SearchBlock | None:
    return _with_erased(table) or _with_most_changes(table, above=CHANGED)


def _with_erased(table: Table) -> SearchBlock | None:
    return _with_most_changes(table, above=0, only_erased=True)


def _with_most_changes(
    table: Table, *, above: int, only_erased: bool = False
) -> SearchBlock | None:
    index = grams.Index(table)
    rows = grams.changed(table._meta.db_table, index.last, only_erased=only_erased)
    if len(rows) <= above:
        return None
    firsts = sorted(block.first for block in index.blocks)
    ((first, _),) = Counter(firsts[bisect_right(firsts, row) - 1] for row in rows).most_common(1)
    return SearchBlock.objects.get(table=table._meta.db_table, first=first)


def _write(table: Table, block: SearchBlock, first: int) -> None:
    """Index the block's rows from `first` on. Only changes noted beforehand are crossed off."""
    span, start = (first, block.last), block.pk * GRAMS if block.pk else 0
    changes = ChangedText.objects.filter(table=block.table, row__range=span)
    noted = list(changes.values_list("pk", flat=True))
    postings = _postings(table.objects.filter(pk__range=span).values_list("pk", "search_text"))
    outdated = Q(pk__gte=start, pk__lt=start + GRAMS)
    if first > block.first:
        outdated = Q(pk__among=(keys := [start + gram for gram in postings]))
        for key, earlier in grams.read(keys).items():
            postings[key - start] |= earlier
    rows = [(gram, _packed(postings[gram])) for gram in sorted(postings)]
    with exclusive(LOCK):
        if _is_overtaken(block) or changes.filter(is_erased=True).exclude(pk__among=noted).exists():
            return
        if block.pk:
            SearchPosting.objects.filter(outdated).delete()
        block.edition += 1
        block.save()
        bulk.insert(SearchPosting, ["id", "rows"], ((block.pk * GRAMS + g, ids) for g, ids in rows))
        ChangedText.objects.filter(pk__among=noted).delete()


def _is_overtaken(block: SearchBlock) -> bool:
    """Whoever wrote any of its rows meanwhile may have read later texts."""
    blocks = SearchBlock.objects.filter(table=block.table)
    overlapping = blocks.filter(first__lte=block.last, last__gte=block.first)
    return overlapping.exclude(first=block.first, edition=block.edition).exists()


def _postings(texts: Iterable[tuple[int, str]]) -> dict[int, Ids]:
    """No search spans a space, so each word is taken apart once, however many rows have it."""
    rows: defaultdict[str, array[int]] = defaultdict(partial(array, "Q"))
    for pk, text in texts:
        for word in text.split():
            rows[word].append(pk)
    having: defaultdict[int, array[int]] = defaultdict(partial(array, "Q"))
    for word, pks in rows.items():
        for gram in grams.of(word):
            having[gram].extend(pks)
    return {gram: Ids(pks) for gram, pks in having.items()}


def _packed(ids: Ids) -> bytes:
    ids.run_optimize()
    return ids.serialize()

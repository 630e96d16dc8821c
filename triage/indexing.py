"""Writes the index of search texts, a block at a time and beside intake, which never waits for it.

A search reads the rows that are newer than the last block, and those that have changed, so it is
whole however far behind this is. That rests on ids being committed in their order, as they are
under `changing_cases`.
"""

from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from django.db.models.functions import Length
from pyroaring import BitMap64 as Ids

from common import bulk, wake
from common.locks import exclusive
from triage import grams
from triage.grams import GRAMS, Table
from triage.models import Case, ChangedText, MoreText, SearchBlock, SearchPosting

TABLES: list[Table] = [Case, MoreText]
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
    due = [(table, b) for table in TABLES for b in (_next(table), _outdated(table)) if b]
    for table, block in due:
        _write(table, block)
    return bool(due)


def shed_erased() -> None:
    """A block has pieces of an erased row's words until it is written again."""
    for table in TABLES:
        while not wake.stopping.is_set() and (block := _with_erased(table)):
            _write(table, block)


def _next(table: Table) -> SearchBlock | None:
    """The last block with more rows in it, or a new one if that is full."""
    name = table._meta.db_table
    block = SearchBlock.objects.filter(table=name).order_by("first").last()
    end = block.last if block else 0
    if _reach(table, end + 1, WAITING, WAITING_CHARACTERS).is_open:
        return None
    if not block or (last := _reach(table, block.first, ROWS, CHARACTERS).last) <= end:
        block = SearchBlock(table=name, first=end + 1)
        last = _reach(table, block.first, ROWS, CHARACTERS).last
    block.last = last
    return block


def _reach(table: Table, first: int, rows: int, characters: int) -> Reach:
    sizes = table.objects.filter(pk__gte=first).values_list("pk", Length("search_text"))
    last = first - 1
    for last, size in sizes.order_by("pk")[:rows]:
        rows, characters = rows - 1, characters - size
        if not rows or characters <= 0:
            return Reach(last, is_open=False)
    return Reach(last, is_open=True)


def _outdated(table: Table) -> SearchBlock | None:
    return _with_erased(table) or _with_most_changes(table, above=CHANGED)


def _with_erased(table: Table) -> SearchBlock | None:
    return _with_most_changes(table, above=0, is_erased=True)


def _with_most_changes(table: Table, *, above: int, **kind: bool) -> SearchBlock | None:
    index = grams.Index(table)
    changes = ChangedText.objects.filter(table=table._meta.db_table, row__lte=index.last, **kind)
    if len(rows := list(changes.values_list("row", flat=True))) <= above:
        return None
    firsts = sorted(block.first for block in index.blocks)
    ((first, _),) = Counter(firsts[bisect_right(firsts, row) - 1] for row in rows).most_common(1)
    return SearchBlock.objects.get(table=table._meta.db_table, first=first)


def _write(table: Table, block: SearchBlock) -> None:
    """Only the changes noted before the texts were read are crossed off."""
    span = block.first, block.last
    changes = ChangedText.objects.filter(table=block.table, row__range=span)
    noted = list(changes.values_list("pk", flat=True))
    postings = _postings(table.objects.filter(pk__range=span).values_list("pk", "search_text"))
    with exclusive("search index"):
        same = SearchBlock.objects.filter(table=block.table, first=block.first)
        # Whoever wrote it meanwhile may have read later texts.
        if same.filter(edition__gt=block.edition).exists():
            return
        block.edition += 1
        block.save()
        start = block.pk * GRAMS
        SearchPosting.objects.filter(pk__gte=start, pk__lt=start + GRAMS).delete()
        bulk.insert(SearchPosting, ["id", "rows"], ((start + g, ids) for g, ids in postings))
        ChangedText.objects.filter(pk__among=noted).delete()


def _postings(texts: Iterable[tuple[int, str]]) -> list[tuple[int, bytes]]:
    """No search spans a space, so each word is taken apart once, however many rows have it."""
    rows: defaultdict[str, list[int]] = defaultdict(list)
    for pk, text in texts:
        for word in text.split():
            rows[word].append(pk)
    having: defaultdict[int, Ids] = defaultdict(Ids)
    for word, pks in rows.items():
        with_word = Ids(pks)
        for gram in grams.of(word):
            having[gram] |= with_word
    for ids in having.values():
        ids.run_optimize()
    return sorted((gram, ids.serialize()) for gram, ids in having.items())

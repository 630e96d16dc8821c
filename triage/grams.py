"""Reads the index of search texts, which lists the rows that have each run of up to three bytes.

It is kept in blocks of rows, so a search reads the newest first and stops when its page is full.
The databases' own indexes cannot: PostgreSQL's reads every match before it gives the newest.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any
from zlib import crc32

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan
from pyroaring import BitMap64 as Ids

from common.prepared import LAST_ID, prepared
from triage.models import Case, ChangedText, MoreText, SearchBlock, SearchPosting

Table = type[Case] | type[MoreText]
# A gram is its length, and 16 bits of its hash. Two that share them only cost a look at more rows.
GRAMS = 4 << 16
# Of a query's grams, so many are looked up in the newest block, and the rarest in the others.
SAMPLED, RAREST = 100, 12
# Each read takes in so many times as much as the one before.
GROWTH = 8
FIRST_READ = 1_000


def of(text: str, lengths: Iterable[int] = (1, 2, 3)) -> set[int]:
    data = text.encode()
    runs = {data[at : at + n] for n in lengths for at in range(len(data) - n + 1)}
    return {len(run) << 16 | crc32(run) & 0xFFFF for run in runs}


def has(words: Iterable[str]) -> Q:
    texts = (Value(word) if isinstance(word, str) else word for word in words)
    # Given LIKE, PostgreSQL may take a word for rare, and read every row so as to sort them.
    return Q(*(GreaterThan(StrIndex("search_text", word), 0) for word in texts))


class Index:
    """One table's, for one search."""

    def __init__(self, table: Table) -> None:
        self.table, self.blocks = table, _blocks(table._meta.db_table)
        self.last = self.blocks[0].last if self.blocks else 0

    @cached_property
    def changed(self) -> Ids:
        return Ids(changed(self.table._meta.db_table, self.last))

    def candidates(self, words: Sequence[str], before: int = LAST_ID) -> Iterator[Ids]:
        """The rows that may have all the words, in sets that are each older than the last."""
        yield from self._scanned(words, before)
        if not (blocks := [block for block in self.blocks if block.first < before]):
            return
        # Read before the postings, since to write those afresh is to take rows off this list.
        changed, before = self.changed, min(before, self.last + 1)
        for ids, first in _looked_up(blocks, words):
            ids |= changed
            ids.remove_range(0, first)
            ids.remove_range(before, LAST_ID)
            yield ids
            before = min(before, first)

    def _scanned(self, words: Sequence[str], before: int) -> Iterator[Ids]:
        most, word = FIRST_READ, max(words, key=len)
        while before > self.last + 1:
            ids = Ids(_between(self.last, before, word, table=self.table, most=most))
            before = ids.min() if len(ids) == most else 0
            yield ids
            most *= GROWTH


def _looked_up(blocks: list[SearchBlock], words: Sequence[str]) -> Iterator[tuple[Ids, int]]:
    """Each set comes with the id down to which the search has then got."""
    asked = sorted({gram for word in words for gram in _asked(word)})[-SAMPLED:]
    newest, *older = blocks
    found = read(newest.pk * GRAMS + gram for gram in asked)
    sample = {gram: found.get(newest.pk * GRAMS + gram, Ids()) for gram in asked}
    yield Ids.intersection(*sample.values()), newest.first
    rarest, many = list(islice(_most_telling(sample), RAREST)), GROWTH
    while older:
        some, older, many = older[:many], older[many:], many * GROWTH
        yield _with_all(rarest, [block.pk for block in some]), some[-1].first


def _most_telling(sample: dict[int, Ids]) -> Iterator[int]:
    """Next is the gram that leaves the fewest rows. Those of one word mostly come together."""
    rest = sorted(sample, key=lambda gram: len(sample[gram]))
    left = sample[rest[0]]
    while rest:
        sizes = [left.intersection_cardinality(sample[gram]) for gram in rest]
        yield (gram := rest.pop(sizes.index(min(sizes))))
        left = left & sample[gram]


def _asked(word: str) -> set[int]:
    """The longest runs tell most. A word that is just one is checked by its pairs too."""
    length = len(word.encode())
    return of(word, [3] if length > 3 else {min(length, 2), length})


def _with_all(grams: list[int], block_ids: list[int]) -> Ids:
    left = _by_block(grams[0], block_ids)
    for gram in grams[1:]:
        # By now a look at the rows themselves costs no more.
        if sum(map(len, left.values())) <= len(left):
            break
        left = {pk: both for pk, ids in _by_block(gram, left).items() if (both := ids & left[pk])}
    return Ids().union(*left.values())


def _by_block(gram: int, block_ids: Iterable[int]) -> dict[int, Ids]:
    return {key // GRAMS: ids for key, ids in read(pk * GRAMS + gram for pk in block_ids).items()}


def read(keys: Iterable[int]) -> dict[int, Ids]:
    return {key: Ids.deserialize(rows) for key, rows in _postings(list(keys))}


@prepared
def _blocks(table: str) -> QuerySet[SearchBlock, Any]:
    newest_first = SearchBlock.objects.filter(table=table).order_by("-first")
    return newest_first.values_list("pk", "first", "last", named=True)


@prepared
def _between(after: int, before: int, word: str, *, table: Table, most: int) -> QuerySet[Any, int]:
    rows = table.objects.filter(has([word]), pk__gt=after, pk__lt=before)
    return rows.order_by("-pk").values_list("pk", flat=True)[:most]


@prepared
def changed(table: str, last: int, *, only_erased: bool = False) -> QuerySet[ChangedText, int]:
    rows = ChangedText.objects.filter(table=table, row__lte=last)
    return (rows.filter(is_erased=True) if only_erased else rows).values_list("row", flat=True)


@prepared
def _postings(keys: Collection[int]) -> QuerySet[SearchPosting, tuple[int, Any]]:
    return SearchPosting.objects.filter(pk__among=keys).values_list("pk", "rows")

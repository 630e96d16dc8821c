"""Turns texts in any language into weighted terms: word parts, word pairs and near words."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

# A request says what it wants at the start; logs and signatures follow.
MAX_CHARACTERS = 600
# Parts of this length survive typing errors and inflection.
PART_LENGTHS = (2, 3, 4, 5)
# A longer "word" is an id or an encoded blob, whose parts would drown the rest.
MAX_WORD_LENGTH = 30
# A crude stem that needs no knowledge of the language.
STEM_LENGTH = 5
# Words at most this far apart usually belong to one phrase.
NEAR = 4
# Terms of one kind are hashed into this many slots: enough that few of them collide.
SLOTS = 2**19
# Parts, words with their pairs, and near stems. The two kinds of whole words share one half.
SHARES = np.array([0.5, 0.25, 0.25], dtype=np.float32)
# Scripts written without spaces (Thai, Lao, Burmese, Khmer, kana, Han): each sign is a word.
UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff"
WORD = re.compile(f"[{UNSPACED}]|[^ {UNSPACED}]+")
# Texts counted in one go. Bounds the scratch arrays, which are many times the size of the result.
CHUNK = 500

Hashes = NDArray[np.int64]
Floats = NDArray[np.float32]


class Vocabulary:
    """The commonest terms of some texts, each weighted by its rarity among them."""

    def __init__(self, counts: Sequence[sparse.csr_array], limit: int) -> None:
        self._holders = np.zeros(len(SHARES) * SLOTS, dtype=np.int32)
        for chunk in counts:
            np.add.at(self._holders, chunk.indices, np.int32(1))
        self._texts = sum(chunk.shape[0] for chunk in counts)
        seen = np.flatnonzero(self._holders > 0)
        kept = seen[np.argsort(-self._holders[seen], kind="stable")[:limit]]
        self._width = len(kept)
        self._columns = np.full(len(self._holders), -1, dtype=np.int32)
        self._columns[kept] = np.arange(len(kept))

    def weigh(
        self, counts: Sequence[sparse.csr_array], *, are_own: bool = False
    ) -> tuple[sparse.csr_array, Floats]:
        """A row for each text, and the share of its weight that lies on terms seen elsewhere.

        `are_own` says that the vocabulary was made from these texts, so that each has seen itself.
        """
        rows, shares = zip(*(self._weigh(chunk, are_own) for chunk in counts), strict=True)
        whole = rows[0] if len(rows) == 1 else sparse.vstack(rows, format="csr")
        return whole, np.concatenate(shares)

    def _weigh(self, counts: sparse.csr_array, are_own: bool) -> tuple[sparse.csr_array, Floats]:
        size = counts.shape[0]
        holders = self._holders[counts.indices]
        weights = (1 + np.log(counts.data)) * (1 + np.log((1 + self._texts) / (1 + holders)))
        owners = np.repeat(np.arange(size), np.diff(counts.indptr))
        kinds = counts.indices // SLOTS
        groups = owners * len(SHARES) + kinds
        # Unknown terms count towards the length, so that they weaken the known ones.
        weights *= np.sqrt(SHARES[kinds] / np.bincount(groups, weights**2)[groups])
        familiar = np.bincount(owners, weights**2 * (holders > are_own), minlength=size)
        columns = self._columns[counts.indices]
        kept = np.flatnonzero(columns >= 0)
        starts = np.searchsorted(kept, counts.indptr).astype(np.int32)
        rows = sparse.csr_array(
            (weights[kept].astype(np.float32), columns[kept], starts), shape=(size, self._width)
        )
        return rows, familiar.astype(np.float32)


def count_terms(texts: Sequence[str]) -> list[sparse.csr_array]:
    """A row for each text, in chunks. No row depends on another text."""
    return [_count(texts[start : start + CHUNK]) for start in range(0, len(texts), CHUNK)]


def _count(texts: Sequence[str]) -> sparse.csr_array:
    width = len(SHARES) * SLOTS
    split = [_words(text) for text in texts]
    hashed = [_hash(word) for words in split for word in words]
    if not hashed:
        return sparse.csr_array((len(texts), width), dtype=np.float32)
    wholes, stems, parts = zip(*hashed, strict=True)
    word, stem = np.array(wholes), np.array(stems)
    # A place in the flattened table is the start of the text's row plus the term's column.
    row = np.repeat(np.arange(len(texts)) * width, [len(words) for words in split])
    places = [
        np.repeat(row, [len(some) for some in parts]) + np.concatenate(parts),
        row + SLOTS + word,
        row + 2 * SLOTS + stem,
    ]
    for gap in range(1, NEAR + 1):
        first = np.flatnonzero(row[:-gap] == row[gap:])
        if gap == 1:
            places.append(row[first] + SLOTS + _join(word[first], word[first + 1]))
        # Sorted, so that the order of the two words does not matter.
        low, high = np.sort([stem[first], stem[first + gap]], axis=0)
        places.append(row[first] + 2 * SLOTS + _join(low, high))
    found, counts = np.unique(np.concatenate(places), return_counts=True)
    starts = np.searchsorted(found, np.arange(len(texts) + 1) * width).astype(np.int32)
    return sparse.csr_array(
        (counts.astype(np.float32), (found % width).astype(np.int32), starts),
        shape=(len(texts), width),
    )


def _words(text: str) -> list[str]:
    # Cut twice, as one sign can unfold into many.
    plain = unicodedata.normalize("NFKC", text[:MAX_CHARACTERS]).casefold()[:MAX_CHARACTERS]
    # Letters, marks and numbers: `\w` would cut words at the vowel marks of Indic scripts.
    gaps = {ord(sign): " " for sign in set(plain) if unicodedata.category(sign)[0] not in "LMN"}
    return [word[:MAX_WORD_LENGTH] for word in WORD.findall(plain.translate(gaps))]


# Room for the everyday words of a desk, in about 10 MB.
@lru_cache(maxsize=20_000)
def _hash(word: str) -> tuple[int, int, Hashes]:
    """The slots of a word, of its stem and of its parts."""
    padded = f" {word} "
    parts = [padded[i : i + n] for n in PART_LENGTHS for i in range(len(padded) - n + 1)]
    return _slot(word), _slot(word[:STEM_LENGTH]), np.array([_slot(part) for part in parts])


def _slot(term: str) -> int:
    # Python's own hash differs from process to process.
    return crc32(term.encode()) % SLOTS


def _join(first: Hashes, second: Hashes) -> Hashes:
    # Any large odd factor scatters the pairs over the slots.
    return ((first + 1) * 1_000_003 + second) % SLOTS

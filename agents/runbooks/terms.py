"""The words by which passages are found."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

# HighCpuLoad is three words, and 2fa is one.
WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])\d*|[A-Z]?[^\W_A-Z]+|[A-Z]")
# Scripts that put no spaces between words are read in overlapping pairs.
UNSPACED = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]{2,}")
EMPTY_WORDS = frozenset(
    "a an and are as at be by can do does for from has have how i if in is it its my of on or our "
    "should so that the this to was we what when where which who why will with you".split()
)


def terms(text: str) -> list[str]:
    bare = re.sub(r"[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text))
    paired = UNSPACED.sub(lambda m: " " + " ".join(map("".join, pairwise(m[0]))) + " ", bare)
    words = (word.casefold()[:40] for word in WORD.findall(paired))
    return [_stem(word) for word in words if word not in EMPTY_WORDS]


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    from snowballstemmer.english_stemmer import EnglishStemmer

    # A stemmer keeps its word in itself, so threads cannot share one.
    return str(EnglishStemmer().stemWord(word))

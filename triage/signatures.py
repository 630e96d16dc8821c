"""Titles that differ only in numbers, ids or addresses share a signature."""

import re
from functools import lru_cache

from common.text import key_of, shorten

# Raise it with any change to what shares a signature. `triage.rekeying` then moves all that is
# known about a title to its new signature.
VERSION = 1

VARIABLE = re.compile(
    r"""
      (?<![\w.+-]) [\w.+-]+ @ [\w-]+ (?:\.[\w-]+)+             # e-mail address
    | \b [0-9a-f]{8} (?:-[0-9a-f]{4}){3} - [0-9a-f]{12} \b     # UUID
    | (?<![\w:]) (?:[0-9a-f]{0,4}:){2,7} [0-9a-f]{1,4} \b      # IPv6 or MAC address
    | \b (?:0x[0-9a-f]+ | (?=[a-f]*\d) [0-9a-f]{7,}) \b        # hash or hexadecimal id
    | \d+ (?:[.,:]\d+)*                                        # number, time or IPv4 address
    """,
    re.VERBOSE,
)
# The number of a vulnerability or an ATT&CK technique is its name.
NAMES = re.compile(r"(\bcve-\d{4}-\d+|\bt1\d{3}(?:\.\d{3})?\b)")


@lru_cache(maxsize=1_000)
def signature(title: str) -> str:
    parts = NAMES.split(title.casefold())
    return "".join(part if n % 2 else VARIABLE.sub("#", part) for n, part in enumerate(parts))


@lru_cache(maxsize=1_000)
def keys(queue_id: int, title: str, entity: str) -> tuple[str, str]:
    """The `pattern` and the `key` of cases with this title and first entity."""
    pattern = key_of(queue_id, signature(title))
    return pattern, key_of(pattern, entity.casefold())


def values(title: str) -> list[str | None]:
    """What the signature masks, in order."""
    parts = NAMES.split(title.casefold())[::2] if "#" in signature(title) else []
    return [value for part in parts for value in VARIABLE.findall(part)]


def merged(known: list[str | None], title: str) -> list[str | None]:
    """The values of several titles together, with None where they differ."""
    return [old if old == new else None for old, new in zip(known, values(title), strict=False)]


def closer_name(title: str) -> str:
    """What the learned pattern for this title is called."""
    text = signature(title)
    return f"pattern:{text if len(text) <= 120 else shorten(text, 120) + key_of(text)[:8]}"

"""Titles that differ only in numbers, ids or addresses share a signature."""

import re
from functools import lru_cache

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
# A vulnerability's number is its name: one being noise says nothing of another.
NAMES = re.compile(r"(\bcve-\d{4}-\d+)")


@lru_cache(maxsize=10_000)
def signature(title: str) -> str:
    parts = NAMES.split(title.casefold())
    return "".join(part if n % 2 else VARIABLE.sub("#", part) for n, part in enumerate(parts))

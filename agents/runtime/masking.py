"""Takes secrets out of whatever is about to be sent to a model."""

import os
import re
from itertools import takewhile
from typing import Any

from django.conf import settings

from common.text import shorten, storable

MASK = "[masked]"
WORDS = (
    # PWD=/home/ana, in a sudo log, is a folder.
    r"pass(?:word|wd|phrase)|pwd(?!=/)|secret|token|credentials?|authorization|cookie"
    r"|(?:api|access|private|secret|routing|signing|account)[_ -]?key"
)
SECRET_NAME = re.compile(rf"(?:{WORDS}|(?<![a-z])pass|session[_-]?id)s?$", re.IGNORECASE)
# Each keeps its first group. No part can match twice, so time grows only with the text.
SHAPES = re.compile(
    "|".join(
        [
            r"(?P<a>)-----BEGIN [A-Z ]{0,30}PRIVATE KEY[A-Z ]{0,10}-----[\s\S]*?"
            r"(?:-----END [A-Z ]{0,50}-----|\Z)",
            r"(?P<b>://[^\s/:@]{0,100}:)[^\s/]{1,200}(?=@)",
            r"(?P<c>(?i:cookie|authorization): ?)[^\n\"']+",
            r"(?P<d>\b(?:[Bb]earer|Basic) )(?=[a-zA-Z]{0,40}[\d+/=_.-]|\w{20})[\w.+/=~-]{8,}",
            rf"(?P<e>(?i:{WORDS}|\bsig)\\?[\"']?[ \t]{{0,20}}(?:=>|[=:])[ \t]{{0,20}}"
            rf"|(?<![\w-])--?(?i:[a-z-]{{0,20}}(?:{WORDS})) +)"
            r"(?:\\?\"[^\"\n]{0,500}\"|'[^'\n]{0,500}'|(?i:bearer |basic |token )?[^\s&]+)",
            rf"(?P<x><(?i:[\w:]{{0,30}}(?:{WORDS}))>)[^<]+",
            r"(?P<f>\s(?:-u|--user) [^\s:]{1,100}:|\bmysql\b[^\n]{0,200}? -p|sshpass -p ?)\S+",
            r"(?P<g>)\b(?:wd_|whsec_|sk-|[sr]k_live_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza)"
            r"[\w+/=-]{16,}",
            r"(?P<h>)(?<![\w-])eyJ[\w-]{8,}\.[\w-]+\.[\w-]*",
            r"(?P<i>hooks\.slack\.com/)\S+",
        ]
    )
)
# Shorter values are more likely to be ordinary words.
SHORTEST_SECRET = 8
# Masking takes about half a second a megabyte, and no model is sent a third of this many at once.
CHARACTERS_READ = 40_000
DEPTH_READ = 30
LEFT_OUT = "[left out]"


def masked(value: Any) -> Any:
    """A copy of a JSON value, as far as `CHARACTERS_READ` and `DEPTH_READ` go."""
    return _Masker().copy(value, DEPTH_READ)


class _Masker:
    def __init__(self) -> None:
        own = [v for name, v in os.environ.items() if re.search(r"KEY|TOKEN|SECRET|PASS", name)]
        self.known = [text for text in (settings.SECRET_KEY, *own) if len(text) >= SHORTEST_SECRET]
        self.room = CHARACTERS_READ

    def copy(self, value: Any, depth: int) -> Any:
        self.room -= 1
        if isinstance(value, str):
            return self.text(value)
        if not isinstance(value, dict | list):
            return value
        if not depth:
            return LEFT_OUT
        if isinstance(value, list):
            return [self.copy(part, depth - 1) for part in takewhile(self.has_room, value)]
        # Headers and variables often come as {"name": "Authorization", "value": ...}.
        labels = [value[key] for key in ("name", "key", "Name", "Key") if key in value]
        is_pair = any(isinstance(label, str) and _is_secret(label) for label in labels)
        return {
            self.text(name): MASK
            if part not in (None, "", True, False)
            and (_is_secret(name) or (is_pair and name.lower() == "value"))
            else self.copy(part, depth - 1)
            for name, part in takewhile(self.has_room, value.items())
        }

    def has_room(self, _: object) -> bool:
        return self.room > 0

    def text(self, text: str) -> str:
        for secret in self.known:
            text = text.replace(secret, MASK)
        text = storable(shorten(text, max(self.room, len(LEFT_OUT))))
        self.room -= len(text)
        return SHAPES.sub(lambda match: match[match.lastgroup or 0] + MASK, text)


def _is_secret(name: str) -> bool:
    return bool(SECRET_NAME.search(name[-40:]))

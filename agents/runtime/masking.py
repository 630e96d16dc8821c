"""Takes secrets out of whatever is about to be sent to a model."""

import os
import re
from typing import Any

from django.conf import settings

from common.text import storable

MASK = "[masked]"
WORDS = (
    r"pass(?:word|wd|phrase)|pwd|secret|token|credentials?|authorization|cookie"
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
            rf"(?P<e>(?i:{WORDS}|\bsig)\\?[\"']? ?[=:] ?|--(?i:[a-z-]{{0,20}}(?:{WORDS})) )"
            r"(?:\\?\"[^\"\n]{0,500}\"|'[^'\n]{0,500}'|[^\s&]+)",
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


def masked(value: Any) -> Any:
    """A copy of a JSON value."""
    own = [text for name, text in os.environ.items() if re.search(r"KEY|TOKEN|SECRET|PASS", name)]
    known = [text for text in (settings.SECRET_KEY, *own) if len(text) >= SHORTEST_SECRET]
    return _masked(value, known)


def _masked(value: Any, known: list[str]) -> Any:
    if isinstance(value, dict):
        # Headers and variables often come as {"name": "Authorization", "value": ...}.
        is_pair = any(SECRET_NAME.search(str(value.get(key, ""))[-40:]) for key in ("name", "key"))
        return {
            _masked(name, known): MASK
            if part and (SECRET_NAME.search(name[-40:]) or (is_pair and name == "value"))
            else _masked(part, known)
            for name, part in value.items()
        }
    if isinstance(value, list | tuple):
        return [_masked(part, known) for part in value]
    if not isinstance(value, str):
        return value
    for secret in known:
        value = value.replace(secret, MASK)
    return SHAPES.sub(lambda match: match[match.lastgroup or 0] + MASK, storable(value))

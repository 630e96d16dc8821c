"""Takes credentials out of what a sender sent, before any of it is stored or shown."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import Any

REMOVED = "[removed]"
# Only names that never mean anything else: a label called `secret` or `token` is often a name.
NAMES = (
    "routing_key service_key integration_key api_key x_api_key access_token refresh_token "
    "auth_token session_key client_secret password authorization"
).split()


def _spellings(name: str) -> set[str]:
    words = name.split("_")
    joined = {glue.join(map(str.title, words)) for glue in ("_", "-", " ", "")}
    return {
        s
        for each in joined
        for s in (each, each.lower(), each.upper(), words[0] + each[len(words[0]) :])
    }


# Whoever has an SNS message's UnsubscribeURL can stop the deliveries.
SPELLED = frozenset({"UnsubscribeURL"}.union(*map(_spellings, NAMES)))


def out_of_object(found: dict[str, Any]) -> dict[str, Any]:
    """Runs on every object that is parsed, so the usual case is one set operation."""
    if not SPELLED.isdisjoint(found):
        for name in SPELLED.intersection(found):
            if found[name] and not isinstance(found[name], dict | bool):
                found[name] = REMOVED
    return found


def out_of_record(value: Any, names: Collection[str]) -> Any:
    """A copy with no value under any of the lower-case `names`, at any depth."""
    if isinstance(value, dict):
        return {
            name: REMOVED if each and name.lower() in names else out_of_record(each, names)
            for name, each in value.items()
        }
    return [out_of_record(each, names) for each in value] if isinstance(value, list) else value


def out_of_text(text: str, names: frozenset[str] = frozenset()) -> str:
    """For what could not be parsed: JSON that is broken or cut short, or a form."""
    in_json, in_form = _patterns(names)
    return in_form.sub(rf"\1{REMOVED}", in_json.sub(rf"\1{REMOVED}", text))


@lru_cache
def _patterns(names: frozenset[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    name = "|".join(map(re.escape, sorted({each.lower() for each in SPELLED | names})))
    return (
        re.compile(rf"""((["'])(?:{name})\2\s*:\s*(["']))(?:(?!\3)[^\\\n]|\\.)++""", re.I),
        re.compile(rf"""(\b(?:{name})=)[^&\s"'\\]+""", re.I),
    )

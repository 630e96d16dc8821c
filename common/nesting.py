"""A limit on the depth of JSON from outside. Python reads far deeper than our code can walk."""

import json
from typing import Any

LIMIT = 100


class TooDeep(ValueError):
    def __init__(self) -> None:
        super().__init__(f"it is nested more than {LIMIT} deep")


def loads(text: str | bytes, **options: Any) -> Any:
    """As `json.loads`. Raises ValueError."""
    try:
        value = json.loads(text, **options)
    except RecursionError:
        raise TooDeep from None
    if is_too_deep(value):
        raise TooDeep
    return value


def is_too_deep(value: object) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(LIMIT):
        level = [
            child
            for each in level
            for child in (each.values() if isinstance(each, dict) else each)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return False
    return True

"""JSON as senders write it, read with its credentials removed."""

import json
from typing import Any

from common import nesting
from common.nesting import TooDeep
from triage.formats import credentials


def _integer(digits: str) -> int | str:
    # Python refuses to read or print a number of thousands of digits.
    return int(digits) if len(digits) <= 100 else digits


# Not strict: a raw tab or line break inside a string is a slip that should not cost the alert.
_decoder = json.JSONDecoder(
    parse_int=_integer, parse_constant=str, strict=False, object_hook=credentials.out_of_object
)


def decode(text: str) -> Any:
    """Raises ValueError."""
    text = text.strip()
    value, end = decode_at(text, 0)
    if end < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    if is_too_deep(value, text):
        raise TooDeep
    return value


def decode_or(text: object, default: object = None) -> Any:
    if isinstance(text, bytes):
        text = text.decode("utf-8-sig", errors="surrogateescape")
    try:
        return decode(text) if isinstance(text, str) else default
    except ValueError:
        return default


def decode_at(text: str, start: int) -> tuple[Any, int]:
    """One value and where it ends. The caller checks `is_too_deep`."""
    try:
        return _decoder.raw_decode(text, start)
    except RecursionError:
        raise TooDeep from None


def is_too_deep(value: object, text: str) -> bool:
    return text.count("{") + text.count("[") > nesting.LIMIT and nesting.is_too_deep(value)

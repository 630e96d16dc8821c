import hashlib
import json
import re
from datetime import timedelta

from common.errors import Invalid

# PostgreSQL refuses NUL, and half a surrogate pair has no UTF-8 form.
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
NOTE_LIMIT = 10_000
ERASED = "[erased]"
_CANONICAL = json.JSONEncoder(sort_keys=True, separators=(",", ":"), allow_nan=False)
UNITS = {"d": 86_400, "h": 3_600, "m": 60, "s": 1}


def storable(text: str) -> str:
    return UNSTORABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def written(text: str, field: str, *, required: bool = False) -> str:
    """What a person typed into `field`, ready to store."""
    text = storable(text).strip()
    if required and not text:
        raise Invalid(f"{field}: this is required.")
    if len(text) > NOTE_LIMIT:
        raise Invalid(f"{field}: at most {NOTE_LIMIT:,} characters.")
    return text


def canonical(value: object) -> str:
    """One spelling for each JSON value, in ASCII, fit to hash and to store."""
    return _CANONICAL.encode(value)


def sha256(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def key_of(*parts: object) -> str:
    """A short, fixed-length key for an index."""
    return sha256("\x00".join(map(str, parts)))[:32]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def spell_duration(span: timedelta) -> str:
    """As the config file writes it: 90m, 4h."""
    seconds = int(span.total_seconds())
    unit = next(unit for unit, size in UNITS.items() if seconds % size == 0)
    return f"{seconds // UNITS[unit]}{unit}"


def as_text(cell: str, *, spare_names: bool = False) -> str:
    """For a CSV file: a spreadsheet would take the cell for a formula.

    `spare_names` leaves one such as @it-help, which can call nothing, for a program to match.
    """
    if spare_names and re.fullmatch(r"[-+@][^(|!]*", cell):
        return cell
    return f"'{cell}" if re.match(r"[\t\r\n]|\s*[-+@=\uff0d\uff0b\uff20\uff1d]", cell) else cell

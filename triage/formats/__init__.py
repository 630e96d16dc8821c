"""How each kind of sender words its alerts."""

from common.errors import Invalid
from triage.formats import alertmanager, generic
from triage.formats.base import Format

FORMATS = {each.name: each for each in (alertmanager.FORMAT, generic.FORMAT)}


def format_named(name: str) -> Format:
    if name not in FORMATS:
        raise Invalid(f"There is no format {name!r}. The formats are: {', '.join(FORMATS)}.")
    return FORMATS[name]

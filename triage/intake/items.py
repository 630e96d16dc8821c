"""What reading a file or a body gives, record by record."""

from dataclasses import dataclass

from common.errors import Refusal
from common.text import shorten
from triage.formats import credentials

RECORD_LIMIT = 10 * 1024 * 1024
# Text that is pasted from a chat or a ticket comes between two of these.
FENCE = "```"


class Unreadable(Refusal):
    """Nothing, or nothing further, can be read."""


@dataclass(slots=True)
class Parsed:
    place: str
    value: object
    oddity: str = ""


@dataclass(slots=True)
class BadRecord:
    place: str
    cause: str
    text: str
    # For a record that is in order, but is for a person to act on.
    is_fault: bool = True
    link: str = ""

    def __str__(self) -> str:
        return f"{self.place.capitalize()}: {self.cause}."


@dataclass(slots=True)
class Skipped:
    place: str
    cause: str = "the sender says that it is no alert"


def quoted(line: str) -> str:
    return repr(shorten(credentials.out_of_text(line.strip()[:1_000]), 60))

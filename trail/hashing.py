"""What the chain is made of. A change here would break every trail that exists."""

from collections.abc import Sequence
from datetime import UTC, datetime

from common.text import canonical, sha256

GENESIS = "0" * 64
# Fixed, or the start of a text could be moved into its salt and leave the same hash.
SALT_LENGTH = 32
FIELDS = (
    "id",
    "at",
    "event",
    "actor_id",
    "queue_id",
    "case_id",
    "proposal_id",
    "data",
    "note_hash",
)


def moment(at: datetime) -> str:
    return at.astimezone(UTC).isoformat(timespec="microseconds")


def of_entry(values: Sequence[object]) -> str:
    """`values` are those of `FIELDS`, with the time as a `moment`."""
    return sha256(canonical(values))


def of_note(salt: str, text: str) -> str:
    return sha256(salt + text)


def link(head: str, digest: str) -> str:
    return sha256(head + digest)

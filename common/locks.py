from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from zlib import crc32

from django.db import connections, transaction


@contextmanager
def exclusive(name: str) -> Iterator[None]:
    """A transaction that no other holder of `name` overlaps, in any process.

    The lock ends with the transaction, so a crash cannot leave it held. SQLite needs none:
    its transactions begin IMMEDIATE, which admits one writer.
    """
    db = connections["default"]
    held = vars(db).setdefault("_held", [])
    with transaction.atomic():
        if db.vendor == "postgresql" and name not in held:
            with db.cursor() as cursor:
                cursor.execute("SELECT pg_advisory_xact_lock(%s)", [crc32(name.encode())])
        held.append(name)
        try:
            yield
        finally:
            held.pop()


def shielded() -> AbstractContextManager[None]:
    """Shields a transaction from a failed query. It begins none: on SQLite one is a lock."""
    return transaction.atomic() if connections["default"].in_atomic_block else nullcontext()

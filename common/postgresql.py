"""How each connection to PostgreSQL is set up."""

from datetime import UTC, datetime
from typing import Any

from psycopg.abc import Buffer
from psycopg.adapt import Loader

SETTINGS = [
    "set_config('DateStyle', 'ISO', false)",
    "set_config('random_page_cost', '1.1', false)",
    # Compiling a query, or starting workers for it, takes longer than any of ours should.
    "set_config('jit', 'off', false)",
    "set_config('max_parallel_workers_per_gather', '0', false)",
]


class TimeLoader(Loader):
    """Django's own reads each time with a regular expression, and a case has ten."""

    # Django looks for this, and keeps the connection in that zone.
    timezone = UTC

    def load(self, data: Buffer) -> datetime:
        return datetime.fromisoformat(str(data, "ascii"))


def tune(connection: Any) -> None:
    connection.adapters.register_loader("timestamptz", TimeLoader)
    # Only our own statements are prepared, and they are not many.
    connection.prepared_max = None
    connection.execute(f"SELECT {', '.join(SETTINGS)}")

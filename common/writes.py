"""Whether anyone has written to the database, for far less than the cost of a query."""

import sqlite3
import threading
from functools import cache

from django.db import connection

_asking = threading.Lock()


class Watch:
    def __init__(self) -> None:
        self.version: int | None = None

    def has_news(self) -> bool:
        """Since it was last asked. PostgreSQL has no cheap way to tell, so it always may have."""
        if connection.vendor != "sqlite":
            return True
        with _asking:
            watcher = _watcher(connection.settings_dict["NAME"])
            version: int = watcher.execute("PRAGMA data_version").fetchone()[0]
        before, self.version = self.version, version
        return version != before


@cache
def _watcher(path: str) -> sqlite3.Connection:
    # The version counts only the commits of other connections, so this one makes none.
    return sqlite3.connect(path, check_same_thread=False)

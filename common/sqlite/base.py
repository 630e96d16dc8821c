"""Django's SQLite backend, with a fair line for the one writer's place.

SQLite has no line: those who wait look in less and less often, and a busy desk can starve them.
Here they queue for a lock on a file, and only the first in line looks, each millisecond.
"""

import fcntl
import re
import sqlite3
import time
from typing import Any

from django.db.backends.sqlite3 import base

WRITE = re.compile(r"BEGIN IMMEDIATE|INSERT|UPDATE|DELETE|ANALYZE")
TAKEN = ("SQLITE_BUSY", "SQLITE_BUSY_RECOVERY")


class Cursor(base.SQLiteCursorWrapper):
    line: str
    patience: int

    def execute(self, query: str, params: Any = None) -> Any:
        if self.connection.in_transaction or not WRITE.match(query):
            return super().execute(query, params)
        until = time.monotonic() + self.patience
        with open(self.line, "ab", buffering=0) as line:
            fcntl.flock(line, fcntl.LOCK_EX)
            self.connection.execute("PRAGMA busy_timeout=1")
            try:
                while True:
                    try:
                        return super().execute(query, params)
                    except sqlite3.OperationalError as error:
                        if error.sqlite_errorname not in TAKEN or time.monotonic() > until:
                            raise
            finally:
                self.connection.execute(f"PRAGMA busy_timeout={self.patience * 1000}")


class DatabaseWrapper(base.DatabaseWrapper):
    def create_cursor(self, name: str | None = None) -> Cursor:
        cursor: Cursor = self.connection.cursor(factory=Cursor)
        cursor.line = f"{self.settings_dict['NAME']}-line"
        cursor.patience = self.settings_dict["OPTIONS"]["timeout"]
        return cursor

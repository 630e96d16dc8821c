"""Names the rows of a file that have no id, so that ingesting it again adds nothing."""

import json
import sqlite3

from common.text import key_of
from triage.intake.cleaning import Incoming


class RowKeys:
    """Give it a file's rows in order. Identical rows get different keys."""

    def __init__(self, file_name: str) -> None:
        self._above = key_of(file_name)
        # On disk, and removed when closed: a file may have more rows than fit in memory.
        self._seen = sqlite3.connect("")
        self._seen.execute("CREATE TABLE seen (row TEXT PRIMARY KEY, times INT) WITHOUT ROWID")

    def of(self, alert: Incoming) -> str:
        row = key_of(json.dumps(alert.original))
        if alert.occurred_at is None:
            # In another file, the same words with no time may well be another event.
            self._above = key_of(self._above, row)
            return self._above
        # With its time, a row is the same event wherever it stands, in any export.
        (times,) = self._seen.execute(
            "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 "
            "RETURNING times",
            [row],
        ).fetchone()
        return key_of(row, times)

    def close(self) -> None:
        self._seen.close()

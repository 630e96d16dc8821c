"""Names the rows of a file, so that ingesting it again adds nothing."""

import json
import sqlite3
from collections.abc import Callable, Iterable
from functools import cached_property

from common.text import key_of
from triage.intake.cleaning import Incoming
from triage.intake.retries import content_of
from triage.models import SeenFile


class RowKeys:
    """Give it a file's rows in order. Identical rows with no id get different keys."""

    def __init__(self, file_name: str, all_rows: Callable[[], Iterable[Incoming]]) -> None:
        self._name, self._all_rows, self._above = key_of(file_name), all_rows, ""
        # On disk, and removed when closed: a file may have more rows than fit in memory.
        self._db = sqlite3.connect("")
        self._db.executescript(
            "CREATE TABLE seen (row TEXT PRIMARY KEY, times INT) WITHOUT ROWID;"
            "CREATE TABLE said (id TEXT PRIMARY KEY, content TEXT, key TEXT) WITHOUT ROWID"
        )

    def of(self, alert: Incoming) -> str:
        """Empty for a row with both an id and a time, which needs no more."""
        if alert.occurred_at is None:
            self._above = key_of(self._above or self._origin, _digest(alert))
            return self._first_said(alert) if alert.sender_id else self._above
        if alert.sender_id:
            return ""
        # With its time, a row is the same event wherever it stands, in any export.
        (times,) = self._db.execute(
            "INSERT INTO seen VALUES (?, 1) ON CONFLICT DO UPDATE SET times = times + 1 "
            "RETURNING times",
            [row := _digest(alert)],
        ).fetchone()
        return key_of(row, times)

    def close(self) -> None:
        self._db.close()

    def _first_said(self, alert: Incoming) -> str:
        """A row that repeats the last one under its id shares that one's key."""
        (key,) = self._db.execute(
            "INSERT INTO said VALUES (?, ?, ?) ON CONFLICT DO UPDATE SET "
            "key = CASE WHEN content = excluded.content THEN key ELSE excluded.key END, "
            "content = excluded.content RETURNING key",
            [alert.sender_id, key_of(*content_of(alert)), self._above],
        ).fetchone()
        return str(key)

    @cached_property
    def _origin(self) -> str:
        """In another file, the same words with no time may well be another event.

        So a file is an earlier one only if it has the same rows, or its name and all of its rows.
        """
        namesakes = dict(SeenFile.objects.filter(name=self._name).values_list("digest", "origin"))
        digest = origin = ""
        for alert in self._all_rows():
            digest = key_of(digest, _digest(alert))
            origin = namesakes.get(digest, origin)
        same = SeenFile.objects.filter(digest=digest).first()
        seen, _ = SeenFile.objects.get_or_create(
            name=self._name,
            digest=digest,
            defaults={"origin": same.origin if same else origin or digest},
        )
        return seen.origin


def _digest(alert: Incoming) -> str:
    return key_of(json.dumps(alert.original))

"""The files of one log: the one being written, and those that rotation has made of it."""

import gzip
import hashlib
import os
import re
import time
from glob import escape
from pathlib import Path
from typing import IO, cast

from triage.intake.items import RECORD_LIMIT
from triage.models import Bookmark

TAIL_BYTES = 1_024
BATCH_BYTES = 2 * 2**20
# A writer goes on with a renamed file until it is told to reopen, but not in mid-line for long.
FINISHED_AFTER_SECONDS = 10


class LogFile:
    def __init__(self, path: Path, *, is_live: bool = False) -> None:
        self.is_live = is_live
        # Unbuffered, since the file may be emptied and written afresh between two reads.
        self._raw = path.open("rb", buffering=0)
        self._packed = gzip.GzipFile(fileobj=self._raw) if path.suffix == ".gz" else None
        self.inode = inode_of(self.stat())

    def stat(self) -> os.stat_result:
        return os.fstat(self._raw.fileno())

    def head(self) -> str:
        """Empty until the first line is whole."""
        return "".join(_digest(line) for line in self.lines_from(0, size=TAIL_BYTES)[:1])

    def tail(self, offset: int) -> str:
        start = max(0, offset - TAIL_BYTES)
        return _digest(self._read(start, offset - start))

    def holds(self, bookmark: Bookmark) -> bool:
        return self.head() == bookmark.head and self.tail(bookmark.offset) == bookmark.tail

    def lines_from(self, offset: int, size: int = BATCH_BYTES) -> list[bytes]:
        """About `size` bytes of whole lines. A line that is still being written is left."""
        data = self._read(offset, size)
        if len(data) == size and b"\n" not in data:
            data = self._read(offset, RECORD_LIMIT)
        if whole := data[: data.rfind(b"\n") + 1]:
            return whole.splitlines(keepends=True)
        return [data] if data and (len(data) == RECORD_LIMIT or self.is_finished()) else []

    def is_finished(self) -> bool:
        return not self.is_live and time.time() - self.stat().st_mtime > FINISHED_AFTER_SECONDS

    def close(self) -> None:
        self._raw.close()

    def _read(self, offset: int, size: int) -> bytes:
        stream = cast("IO[bytes]", self._packed or self._raw)
        stream.seek(offset)
        return stream.read(size)


def rotated(path: Path, pattern: str | None) -> list[Path]:
    """eve.json.1, eve.json.2.gz, eve.json-20260314 and eve-2026-03-14.json; not eve-dns.json."""
    name, stem, suffix = map(re.escape, (path.name, path.stem, path.suffix))
    usual = re.compile(
        rf"({name}[._-](\d[\d._T:-]*|old)|{stem}[._-]\d[\d._T:-]{{5,}}{suffix})(\.gz)?"
    )
    found = [p for p in path.parent.glob(f"{escape(path.stem)}*") if usual.fullmatch(p.name)]
    return [p for p in [*found, *(path.parent.glob(pattern) if pattern else [])] if p.is_file()]


def inode_of(stat: os.stat_result) -> str:
    return f"{stat.st_dev}:{stat.st_ino}"


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()

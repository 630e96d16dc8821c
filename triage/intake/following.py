"""Follows a JSON Lines log. A line and the bookmark past it are committed together."""

import time
import zlib
from codecs import BOM_UTF8
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from django.db import transaction

from common.errors import Conflict, Invalid
from trail import services as trail
from trail.events import Event
from triage import listening
from triage.intake import bodies, documents
from triage.intake.files import LABELS
from triage.intake.log_files import LogFile, inode_of, rotated
from triage.intake.reading import read_alerts
from triage.intake.records import WORKBOOKS
from triage.intake.times import DateOrder
from triage.models import Bookmark, FollowedLog, Source


class Follower:
    def __init__(
        self,
        path: Path,
        source: Source,
        *,
        pattern: str | None = None,
        encoding: str | None = None,
        order: DateOrder | None = None,
    ) -> None:
        if path.suffix.lower() in (".gz", ".csv", ".tsv", *WORKBOOKS):
            raise Invalid(f"{path}: only a JSON Lines log can be followed.")
        if pattern and Path(pattern).is_absolute():
            raise Invalid("Give --rotated from the log's own folder, such as 'old/*.gz'.")
        if encoding and "\n".encode(encoding).removeprefix(BOM_UTF8) != b"\n":
            raise Invalid(f"A log in {encoding} cannot be followed. Have it written as UTF-8.")
        self.path, self.source, self.pattern = path.absolute(), source, pattern
        self.encoding, self.order = encoding or "utf-8", order
        with transaction.atomic():
            self.log, is_new = FollowedLog.objects.get_or_create(
                source=source, path=str(self.path), defaults={"since": time.time()}
            )
            if is_new:
                trail.record(
                    trail.draft(
                        Event.LOG_FOLLOWED,
                        queue_id=source.queue_id,
                        why=str(self.path),
                        source=source.name,
                    )
                )
        # The live file and the one before it stay open, in case they are moved out of sight.
        self._held: list[LogFile] = []
        # The size and time at which each rotated file had nothing more to give.
        self._done: dict[str, tuple[int, int]] = {}

    def poll(self) -> Iterator[bodies.Receipt]:
        """Take in all that is new, oldest file first."""
        self._hold_live()
        with ExitStack() as stack:
            files = {file.inode: file for file in self._held}
            for path in rotated(self.path, self.pattern):
                with suppress(FileNotFoundError):
                    stat = path.stat()
                    state = stat.st_size, stat.st_mtime_ns
                    if inode_of(stat) not in files and self._done.get(inode_of(stat)) != state:
                        file = stack.enter_context(closing(LogFile(path)))
                        files[file.inode] = file
            for file in sorted(files.values(), key=lambda f: (f.is_live, f.stat().st_mtime_ns)):
                stat, is_finished = file.stat(), file.is_finished()
                # A file that is still being compressed is read at a later poll.
                with suppress(EOFError, zlib.error):
                    if bookmark := self._bookmark(file, files):
                        yield from self._read(file, bookmark)
                    if is_finished:
                        self._done[file.inode] = stat.st_size, stat.st_mtime_ns

    def close(self) -> None:
        for file in self._held:
            file.close()

    def _hold_live(self) -> None:
        with suppress(FileNotFoundError):
            if not self._held or self._held[-1].inode != inode_of(self.path.stat()):
                live = LogFile(self.path, is_live=True)
                for file in self._held:
                    file.is_live = False
                self._held.append(live)
                if len(self._held) > 2:
                    self._held.pop(0).close()

    def _bookmark(self, file: LogFile, files: dict[str, LogFile]) -> Bookmark | None:
        """Where to go on in `file`, or None if it is not ours to read."""
        if not (head := file.head()):
            return None
        alike = list(self.log.bookmarks.filter(head=head).order_by("-offset"))
        fitting = [each for each in alike if file.holds(each)]
        if own := next((each for each in fitting if each.inode == file.inode), None):
            return own
        # A copy takes over once the file that it was made from is emptied or gone.
        for each in fitting:
            if not (each.inode in files and files[each.inode].holds(each)):
                each.inode = file.inode
                each.save(update_fields=["inode"])
                return each
        if file not in self._held and (alike or file.stat().st_mtime < self.log.since):
            return None
        # The live file has begun afresh, so a copy that was passed over may now be needed.
        self._done.clear()
        bookmark, _ = self.log.bookmarks.get_or_create(
            head=head, tail=file.tail(0), inode=file.inode
        )
        return bookmark

    def _read(self, file: LogFile, bookmark: Bookmark) -> Iterator[bodies.Receipt]:
        while lines := file.lines_from(bookmark.offset):
            end = bookmark.offset + sum(map(len, lines))
            tail = file.tail(end)
            if not file.holds(bookmark):
                return
            receipt = self._take(lines, bookmark, end, tail)
            bookmark.offset, bookmark.tail = end, tail
            yield receipt

    @transaction.atomic
    def _take(self, lines: list[bytes], bookmark: Bookmark, end: int, tail: str) -> bodies.Receipt:
        unmoved = Bookmark.objects.filter(pk=bookmark.pk, offset=bookmark.offset)
        if not unmoved.update(offset=end, tail=tail):
            raise Conflict(f"Another process is following {self.path} for {self.source}.")
        # Its mapping may have been mended, or the source removed, since the last lines.
        self.source.refresh_from_db()
        if not self.source.is_active:
            raise Conflict(f"The source {self.source} has been removed.")
        records, at = [], bookmark.offset
        for line in lines:
            # After copytruncate, a writer that does not append leaves a hole before its next line.
            text = line.lstrip(b"\0").decode(self.encoding, "surrogateescape")
            records += documents.json_line(text, f"byte {at}")
            at += len(line)
        items = read_alerts(records, self.source.reader, order=self.order, ignore=LABELS)
        receipt = bodies.take(self.source, list(items), is_live=False)
        if receipt.accepted == receipt.repeats:
            listening.note_contact(self.source)
        return receipt

"""Reads a file of alerts, and takes it in."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from django.db import transaction

from accounts.models import User
from common.text import count
from trail import services as trail
from trail.events import Event
from triage.formats.base import Format
from triage.intake import bodies
from triage.intake.cleaning import Incoming
from triage.intake.items import BadRecord, Unreadable
from triage.intake.reading import Item, read_alerts
from triage.intake.records import file_records
from triage.intake.row_keys import RowKeys
from triage.intake.times import DateOrder, order_shown_by
from triage.models import Source

# A history file's answers. No agent or rule may see them.
LABELS = frozenset({"verdict", "note", "queue"})
# Parsed, a batch of large records takes some tens of megabytes.
BATCH = 1_000


@dataclass
class Survey:
    records: int = 0
    alerts: int = 0
    odd: int = 0
    first_odd: str = ""
    bad: int = 0
    first_bad: str = ""
    faults: int = 0

    def warnings(self) -> Iterator[str]:
        if self.odd:
            yield f"{count(self.odd, 'alert')} with an odd field. {self.first_odd}"
        if self.bad:
            yield f"{count(self.bad, 'unreadable record')}. {self.first_bad}"


@dataclass
class AlertFile:
    path: Path
    format: Format
    encoding: str | None = None
    order: DateOrder | None = None
    sheet: str | None = None

    def survey(self) -> Survey:
        """Read to the end, so that a file that must be refused is refused before any is stored."""
        survey = Survey()
        for item in self.rows():
            survey.records += 1
            if isinstance(item, BadRecord):
                survey.bad, survey.first_bad = survey.bad + 1, survey.first_bad or str(item)
                survey.faults += item.is_fault
            elif isinstance(item, Incoming):
                survey.alerts += 1
                if item.oddities:
                    survey.odd, survey.first_odd = (
                        survey.odd + 1,
                        survey.first_odd or _oddities(item),
                    )
        if survey.faults == survey.records > 0:
            raise Unreadable(f"{self.path}: {survey.first_bad}")
        return survey

    def alerts(self) -> Iterator[Incoming]:
        return (item for item in self.rows() if isinstance(item, Incoming))

    def rows(self) -> Iterator[Item]:
        if self.path.is_fifo():
            raise Unreadable(f"{self.path} is a pipe, and must be read twice. Save it as a file.")
        for number, item in enumerate(self._read()):
            if isinstance(item, Incoming) and item.has_ambiguous_date:
                self._settle_dates(item)
                yield from islice(self._read(), number, None)
                return
            yield item

    def keyed_rows(self, *, despite_ids: bool = False) -> Iterator[Item]:
        """Each alert with no id gets a `row_key`; with `despite_ids`, so does each with no time."""
        with closing(RowKeys(self.path.name, self.alerts)) as keys:
            for item in self.rows():
                if isinstance(item, Incoming) and (despite_ids or not item.sender_id):
                    item.row_key = keys.of(item)
                yield item

    def _read(self) -> Iterator[Item]:
        found = file_records(self.path, self.format.header, self.encoding, self.sheet)
        return read_alerts(found, self.format, order=self.order, ignore=LABELS)

    def _settle_dates(self, doubtful: Incoming) -> None:
        self.order = order_shown_by(
            a.time_as_given for a in self._read() if isinstance(a, Incoming)
        )
        if self.order is None:
            raise Unreadable(
                f"{self.path}: {_oddities(doubtful)} Add --dates day-first or --dates month-first."
            )


def take_in(
    file: AlertFile, survey: Survey, source: Source, *, actor: User | None = None
) -> Iterator[bodies.Receipt]:
    """Commits a batch at a time. After an interruption, run it again."""
    with transaction.atomic():
        trail.record(
            trail.draft(
                Event.FILE_INGESTED,
                actor=actor,
                queue_id=source.queue_id,
                why=file.path.name,
                source=source.name,
                alerts=survey.alerts,
            )
        )
    rows = file.keyed_rows(despite_ids=True)
    while batch := list(islice(rows, BATCH)):
        yield bodies.take(source, batch, is_live=False)


def _oddities(alert: Incoming) -> str:
    return f"{alert.place.capitalize()}: {'; '.join(alert.oddities)}."

"""Reads a file of alerts."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from common.text import count
from triage.formats.base import Format
from triage.intake.bodies import describe
from triage.intake.cleaning import Incoming
from triage.intake.reading import read_alerts
from triage.intake.records import BadRecord, Unreadable, open_text
from triage.intake.times import DateOrder

# A history file's answers. No agent or rule may see them.
LABELS = frozenset({"verdict", "note", "queue"})


@dataclass
class Survey:
    alerts: int = 0
    odd: int = 0
    first_odd: str = ""
    bad: list[BadRecord] = field(default_factory=list)

    def warnings(self) -> Iterator[str]:
        if self.odd:
            yield f"{count(self.odd, 'alert')} with an odd field. {self.first_odd}"
        if self.bad:
            yield f"{count(len(self.bad), 'unreadable record')}. {describe(self.bad[0])}"


@dataclass(frozen=True)
class AlertFile:
    path: Path
    format: Format
    encoding: str | None = None
    order: DateOrder | None = None

    def survey(self) -> Survey:
        """Read to the end, so that a file that must be refused is refused before any is stored."""
        survey = Survey()
        for item in self.rows():
            if isinstance(item, BadRecord):
                survey.bad.append(item)
                continue
            survey.alerts += 1
            if item.oddities:
                oddity = f"{item.place.capitalize()}: {'; '.join(item.oddities)}."
                survey.odd, survey.first_odd = survey.odd + 1, survey.first_odd or oddity
                if item.has_ambiguous_date:
                    raise Unreadable(
                        f"{self.path}: {oddity} Add --dates day-first or --dates month-first."
                    )
        if survey.bad and not survey.alerts:
            raise Unreadable(f"{self.path}: {describe(survey.bad[0])}")
        return survey

    def alerts(self) -> Iterator[Incoming]:
        return (item for item in self.rows() if isinstance(item, Incoming))

    def rows(self) -> Iterator[Incoming | BadRecord]:
        if self.path.is_fifo():
            raise Unreadable(f"{self.path} is a pipe, and must be read twice. Save it as a file.")
        with open_text(self.path, self.encoding) as text:
            yield from read_alerts(text, self.format, order=self.order, ignore=LABELS)

"""Checks any mapping, whoever wrote it, and shows what it would make of a sample."""

from dataclasses import dataclass, field
from itertools import islice

from agents.mapper.samples import Sample
from common.text import count
from triage.formats import language, mapped
from triage.intake.cleaning import Incoming
from triage.intake.items import BadRecord
from triage.intake.reading import read_alerts

MOST_TRIED = 2_000


@dataclass
class Preview:
    alerts: list[Incoming] = field(default_factory=list)
    # The place of each record that does not fit, and why.
    misfits: list[tuple[str, str]] = field(default_factory=list)
    skipped: int = 0

    @property
    def share_of_misfits(self) -> float:
        return len(self.misfits) / max(1, len(self.alerts))

    def __str__(self) -> str:
        skipped = f", {self.skipped:,} skipped" if self.skipped else ""
        return f"{count(len(self.alerts), 'alert')}{skipped}; {count(len(self.misfits), 'misfit')}."


def preview(text: str, sample: Sample) -> Preview:
    """Raises Invalid, naming the key at fault. It reads as intake does, and stores nothing."""
    result = Preview()
    for item in islice(read_alerts(sample, mapped.format_of(language.parse(text))), MOST_TRIED):
        if isinstance(item, Incoming):
            result.alerts.append(item)
            if item.oddities:
                result.misfits.append((item.place, "; ".join(item.oddities)))
        elif isinstance(item, BadRecord):
            result.misfits.append((item.place, item.cause))
        else:
            result.skipped += 1
    return result

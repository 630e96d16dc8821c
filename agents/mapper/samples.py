"""The records that a mapping is drafted from and tried on. They hold no credentials."""

import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

from triage import listening
from triage.formats import credentials, envelopes
from triage.intake import bodies
from triage.intake.items import BadRecord, Parsed, Unreadable
from triage.intake.records import file_records, records
from triage.intake.tables import ANY_HEADER
from triage.models import Source

# Enough to meet a field that one record in fifty has, and few enough to profile within a request.
RECORDS = 200
CARRIED_CHARACTERS = 500_000

Sample = list[Parsed | BadRecord]


def from_body(body: bytes, secrets: frozenset[str] = frozenset()) -> Sample:
    return _first(records(bodies.as_text(body), ANY_HEADER), secrets)


def from_file(
    path: Path,
    encoding: str | None = None,
    sheet: str | None = None,
    secrets: frozenset[str] = frozenset(),
) -> Sample:
    return _first(file_records(path, ANY_HEADER, encoding, sheet), secrets)


def from_source(source: Source) -> Sample:
    """Its waiting dead letters, or else its latest alerts."""
    found: Sample = []
    waiting = source.dead_letters.filter(settled_at=None).order_by("-pk")
    for body in waiting.values_list("body", flat=True)[:RECORDS].iterator(chunk_size=1):
        try:
            found += [item for item in from_body(bytes(body)) if isinstance(item, Parsed)]
        except Unreadable:
            continue
        if len(found) >= RECORDS:
            break
    latest = source.alerts.exclude(sender_id__startswith=listening.OWN).order_by("-pk")
    originals = latest.values_list("original", flat=True)[:20]
    return found[:RECORDS] or [Parsed("", json.loads(each)) for each in originals]


def objects(sample: Sample) -> list[dict[str, object]]:
    parsed = (item.value for item in sample if isinstance(item, Parsed))
    return [each for value in parsed for each in envelopes.opened(value) if isinstance(each, dict)][
        :RECORDS
    ]


def as_lines(sample: Sample) -> str:
    """To carry in a form, from the draft to its approval."""
    lines: list[str] = []
    size = 0
    for item in sample:
        line = json.dumps(item.value) if isinstance(item, Parsed) else item.text
        if (size := size + len(line)) > CARRIED_CHARACTERS and lines:
            break
        lines.append(line)
    return "\n".join(lines)


def _first(found: Iterable[Parsed | BadRecord], secrets: frozenset[str]) -> Sample:
    sample = list(islice(found, RECORDS))
    for item in sample:
        if isinstance(item, Parsed):
            item.value = credentials.out_of_record(item.value, secrets)
        else:
            item.text = credentials.out_of_text(item.text, secrets)
    return sample

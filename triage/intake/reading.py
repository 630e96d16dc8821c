import json
from collections.abc import Collection, Iterable, Iterator

from common.text import storable
from triage.formats.base import Format, NotAnAlert
from triage.intake.cleaning import Incoming, clean
from triage.intake.records import BadRecord, Parsed, records
from triage.intake.times import DateOrder


def read_alerts(
    text: Iterable[str],
    format: Format,
    *,
    order: DateOrder | None = None,
    ignore: Collection[str] = (),
) -> Iterator[Incoming | BadRecord]:
    """Every record of `text` as an alert, or else as a `BadRecord`. None is dropped."""
    for item in records(text, format.header):
        if isinstance(item, BadRecord):
            yield item
            continue
        for record in format.unwrap(item.value) if isinstance(item.value, dict) else [item.value]:
            try:
                yield _alert(record, item, format, order, ignore)
            except NotAnAlert as error:
                yield BadRecord(item.place, str(error), json.dumps(record))


def _alert(
    record: object, item: Parsed, format: Format, order: DateOrder | None, ignore: Collection[str]
) -> Incoming:
    if not isinstance(record, dict):
        raise NotAnAlert("an alert must be a JSON object")
    labels = {}
    if ignore:
        record = dict(record)
        for name in [name for name in record if name.lower() in ignore]:
            labels[name.lower()] = storable(str(record.pop(name) or "")).strip()
    alert = clean(format.read(record), record, item.place, order)
    alert.labels = labels
    if item.oddity:
        alert.oddities.append(item.oddity)
    return alert

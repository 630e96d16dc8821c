import json
import logging
from collections.abc import Collection, Iterable, Iterator

from common.text import storable
from triage.formats import credentials, envelopes
from triage.formats.base import Format, Irrelevant, NotAnAlert
from triage.intake.cleaning import Incoming, clean
from triage.intake.items import BadRecord, Parsed, Skipped
from triage.intake.times import DateOrder

logger = logging.getLogger(__name__)

Item = Incoming | BadRecord | Skipped


def read_alerts(
    records: Iterable[Parsed | BadRecord],
    format: Format,
    *,
    order: DateOrder | None = None,
    ignore: Collection[str] = (),
) -> Iterator[Item]:
    """Every record as an alert, or else with the reason why it is none."""
    order = order or format.order
    for item in records:
        if isinstance(item, BadRecord):
            yield item
            continue
        for document in envelopes.opened(item.value):
            if format.secrets:
                document = credentials.out_of_record(document, format.secrets)
            try:
                if not isinstance(document, dict):
                    raise NotAnAlert("an alert must be a JSON object")
                envelopes.check_handshake(document)
                inside = list(format.unwrap(document))
            except Exception as error:
                yield _refused(document, item, error)
                continue
            for record in inside:
                try:
                    yield _alert(record, item, format, order, ignore)
                except Exception as error:
                    yield _refused(record, item, error)


def _alert(
    record: object, item: Parsed, format: Format, order: DateOrder | None, ignore: Collection[str]
) -> Incoming:
    if not isinstance(record, dict):
        raise NotAnAlert("an alert must be a JSON object")
    labels = {}
    if ignore:
        record = dict(record)
        for name in [name for name in record if name.strip().lower() in ignore]:
            # An object is the sender's own, as Suricata's `verdict` on a packet is.
            if not isinstance(record[name], dict):
                labels[name.strip().lower()] = storable(str(record.pop(name) or "")).strip()
    alert = clean(format.read(record), record, item.place, order)
    alert.labels = labels
    if item.oddity:
        alert.oddities.append(item.oddity)
    return alert


def _refused(record: object, item: Parsed, error: Exception) -> BadRecord | Skipped:
    if isinstance(error, Irrelevant):
        return Skipped(item.place)
    bad = BadRecord(item.place, str(error), json.dumps(record))
    if isinstance(error, envelopes.ForAPerson):
        bad.is_fault, bad.link = False, error.link
    elif not isinstance(error, NotAnAlert):
        # A format may come from another package, and its fault must not cost the batch.
        logger.error("A format failed on a record.", exc_info=error)
        bad.cause = f"the format failed on it with {type(error).__name__}"
    return bad

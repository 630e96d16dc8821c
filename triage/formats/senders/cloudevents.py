"""CloudEvents over HTTP: structured, batched or binary."""

import base64
import json
from contextlib import suppress
from urllib.parse import unquote

from triage.formats import json_text
from triage.formats.base import Exchange, Fields, Format, Headers, NotAnAlert, Record, at

SETUP = """\
Sink:      $url
Header:    Authorization: Bearer TOKEN

Or, as one URL: $url?access_token=TOKEN"""


def from_http(headers: Headers, body: bytes) -> Exchange:
    """In binary mode the attributes are headers, and the body is only the data."""
    kind = headers.get("content-type", "")
    if "ce-specversion" not in headers or kind.lower().startswith("application/cloudevents"):
        return Exchange(body)
    event: dict[str, object] = {
        name[3:].lower(): unquote(value)
        for name, value in headers.items()
        if name.lower().startswith("ce-")
    }
    try:
        event["data"] = json_text.decode_or(body, default=body.decode())
    except UnicodeDecodeError:
        event["data_base64"] = base64.b64encode(body).decode()
    return Exchange(json.dumps(event | {"datacontenttype": kind}).encode())


def read(record: Record) -> Fields:
    if not any(name in record for name in ("specversion", "type", "eventType")):
        raise NotAnAlert("a CloudEvent has a `specversion` and a `type`")
    id = record.get("id") or record.get("eventID")
    data = record.get("data", _unpacked(record.get("data_base64")))
    return Fields(
        title=record.get("type") or record.get("eventType"),
        time=record.get("time") or record.get("eventTime"),
        severity=record.get("severitytext") or record.get("priority") or at(data, "severity"),
        description=data,
        link=record.get("dataref"),
        entities=[
            ("resource", record.get("subject")),
            ("host", record.get("hostname")),
            ("service", record.get("source")),
        ],
        id=id and [record.get("source"), id],
    )


def _unpacked(packed: object) -> object:
    """Only JSON is shown, since only there are credentials found and removed."""
    with suppress(ValueError):
        return json_text.decode_or(base64.b64decode(packed)) if isinstance(packed, str) else None
    return None


FORMAT = Format(read, from_http=from_http, setup=SETUP)

"""PagerDuty's Events API v2, and v1, which tools still offer beside it."""

import json
import uuid

from triage.formats import json_text
from triage.formats.base import (
    Exchange,
    Fields,
    Format,
    Headers,
    Irrelevant,
    NotAnAlert,
    Record,
    at,
    mapping,
)

SETUP = """\
Where the tool asks for PagerDuty:
  URL:                           $url
  Routing or integration key:    TOKEN

A tool that lets you change only the host will call /v2/enqueue, which works too."""


def from_http(headers: Headers, body: bytes) -> Exchange:
    """The sender resolves an event later by the key in our reply, so one must be stored with it."""
    event = json_text.decode_or(body)
    reply = {"status": "success", "message": "Event processed"}
    if not isinstance(event, dict) or not _is_event(event) or _is_change(event):
        return Exchange(body, reply)
    name = "incident_key" if "event_type" in event else "dedup_key"
    if not event.get(name):
        event[name] = uuid.uuid4().hex
        body = json.dumps(event).encode()
    return Exchange(body, reply | {name: str(event[name])})


def read(record: Record) -> Fields:
    if not _is_event(record):
        raise NotAnAlert("a PagerDuty event has an `event_action` and a `payload`")
    action = record.get("event_action") or record.get("event_type")
    if action == "acknowledge" or _is_change(record):
        raise Irrelevant
    payload, links = mapping(record.get("payload")), record.get("links")
    key = record.get("dedup_key") or record.get("incident_key")
    details = payload.get("custom_details") or record.get("details")
    if isinstance(details, dict):
        details = "\n".join(f"{name}: {value}" for name, value in details.items() if value != "")
    return Fields(
        title=payload.get("summary") or record.get("description"),
        time=payload.get("timestamp"),
        state=action,
        severity=payload.get("severity"),
        description=details,
        link=(at(links[0], "href") if links and isinstance(links, list) else None)
        or record.get("client_url"),
        entities=[("host", payload.get("source")), ("service", payload.get("component"))],
        id=key,
        series=key,
    )


def _is_event(record: Record) -> bool:
    return any(name in record for name in ("event_action", "event_type", "payload"))


def _is_change(record: Record) -> bool:
    """A change event, such as a deployment, has a summary and nothing that only an alert has."""
    payload = mapping(record.get("payload"))
    marks = {"event_action", "event_type", "dedup_key", "incident_key", "severity"}
    return "summary" in payload and marks.isdisjoint({*record, *payload})


FORMAT = Format(read, repeats_while_firing=True, from_http=from_http, setup=SETUP)

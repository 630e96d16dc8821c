"""Stores alerts, each once."""

import json
from collections.abc import Sequence

from common import bulk, clock
from common.wake import wake
from triage.intake import retries
from triage.intake.cleaning import Incoming
from triage.models import Alert, Source

FIELDS = (
    "source received_at occurred_at title description is_resolved has_state severity entities "
    "link oddities original sender_id series identity joined"
).split()
_compact = json.JSONEncoder(separators=(",", ":")).encode


def store(source: Source, alerts: Sequence[Incoming]) -> int:
    """Store `alerts`, less a sender's retries, and return how many were new."""
    now = clock.now()
    rows = [
        (
            source.pk,
            now,
            alert.occurred_at or now,
            alert.title,
            alert.description,
            alert.is_resolved,
            alert.has_state,
            alert.severity,
            alert.entities,
            alert.link,
            "; ".join(alert.oddities),
            _compact(alert.original),
            alert.sender_id,
            alert.series,
            identity,
            0,
        )
        for alert, identity in zip(alerts, retries.identities(source, alerts, now), strict=True)
    ]
    stored = bulk.insert(Alert, FIELDS, rows, on_conflict="DO NOTHING")
    wake("agents.triage")
    return stored

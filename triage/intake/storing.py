"""Stores alerts, each once."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from common import bulk, clock
from common.text import key_of
from common.wake import wake
from triage.intake.cleaning import Incoming
from triage.models import Alert, Source

# No sender that we know retries for longer. After it, the same id with no time is news again.
RETRY_HORIZON = timedelta(hours=23)
FIELDS = (
    "source received_at occurred_at title description is_resolved severity entities link "
    "oddities original sender_id series identity joined"
).split()


class Said(NamedTuple):
    """The latest thing that a source said under one id."""

    content: tuple[str, bool, int]
    identity: str
    received_at: datetime


@transaction.atomic(savepoint=False)
def store(source: Source, alerts: Sequence[Incoming]) -> int:
    """Store `alerts`, less a sender's retries, and return how many were new."""
    now = clock.now()
    latest = _latest_untimed(source, alerts)
    rows = [
        (
            source.pk,
            now,
            alert.occurred_at or now,
            alert.title,
            alert.description,
            alert.is_resolved,
            alert.severity,
            alert.entities,
            alert.link,
            "; ".join(alert.oddities),
            json.dumps(alert.original, separators=(",", ":")),
            alert.sender_id,
            alert.series,
            _identity(source, alert, latest, now),
            0,
        )
        for alert in alerts
    ]
    wake("agents.triage")
    return bulk.insert(Alert, FIELDS, rows, on_conflict="DO NOTHING")


def _identity(source: Source, alert: Incoming, latest: dict[str, Said], now: datetime) -> str:
    """Equal for a retry. The same id with another state, severity or time is not a retry."""
    if not alert.sender_id:
        return ""
    content = (alert.series, alert.is_resolved, int(alert.severity))
    before = latest.get(alert.sender_id)
    if alert.occurred_at:
        identity = key_of(source.pk, alert.sender_id, content, alert.occurred_at)
    elif before and before.content == content and now - before.received_at < RETRY_HORIZON:
        return before.identity
    else:
        # With no time, only what came before tells a re-fire from the first firing.
        identity = key_of(source.pk, alert.sender_id, content, before.identity if before else "")
    latest[alert.sender_id] = Said(content, identity, now)
    return identity


def _latest_untimed(source: Source, alerts: Sequence[Incoming]) -> dict[str, Said]:
    ids = {alert.sender_id for alert in alerts if alert.sender_id and not alert.occurred_at}
    if not ids:
        return {}
    rows = (
        with_sender_ids(ids)
        .order_by("pk")
        .values_list(
            "source", "sender_id", "series", "is_resolved", "severity", "identity", "received_at"
        )
    )
    return {
        sender_id: Said((series, is_resolved, severity), identity, received_at)
        for source_id, sender_id, series, is_resolved, severity, identity, received_at in rows
        if source_id == source.pk
    }


def with_sender_ids(ids: Collection[str]) -> QuerySet[Alert]:
    # The second condition lets the partial index serve. Callers pick the source afterwards,
    # because SQLite would otherwise prefer the index of all of a source's alerts.
    return Alert.objects.filter(sender_id__in=ids, sender_id__gt="")

"""Tells a sender's retry from news that comes under the same id."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from django.db.models import Max, QuerySet

from common.text import key_of
from triage.intake.cleaning import Incoming
from triage.models import Alert, Source
from triage.vocabulary import ReasonCode

# No sender that we know retries for longer. After it, the same id with no time is news again.
RETRY_HORIZON = timedelta(hours=23)
# The peers of an Alertmanager cluster send their copies within seconds of each other.
LATEST_COPY = timedelta(minutes=2)
HALF = 16


def identities(source: Source, alerts: Sequence[Incoming], now: datetime) -> list[str]:
    """For each alert, a key that only a retry shares. It is empty where nothing tells."""
    keys = [
        key_of(source.pk, alert.sender_id, content_of(alert), alert.occurred_at)
        if alert.sender_id
        else alert.row_key and key_of(source.pk, alert.row_key)
        for alert in alerts
    ]
    untimed = defaultdict(list)
    for index, alert in enumerate(alerts):
        if alert.sender_id and not alert.occurred_at:
            untimed[alert.sender_id].append(index)
    latest = _latest(source, untimed)
    for sender_id, indexes in untimed.items():
        chain = _chain(source, [alerts[index] for index in indexes], latest.get(sender_id), now)
        for index, key in zip(indexes, chain, strict=True):
            keys[index] = key
    return keys


def still_firing(source: Source, repeats: Sequence[Incoming], now: datetime) -> list[Incoming]:
    """Of a sender that repeats only what fires, the repeats of what we had taken to be over.

    Alertmanager resolves an alert when it loses Prometheus, and resumes it with its old start.
    """
    firing = {alert.sender_id: alert for alert in repeats if not alert.is_resolved}
    again = []
    for sender_id, last in _latest(source, firing).items():
        ended = last.received_at if last.is_resolved else None
        if last.case and last.case.reason_code == ReasonCode.PERSON_RESOLVED:
            ended = ended or last.case.closed_at
        if ended and now - ended > LATEST_COPY:
            again.append(replace(firing[sender_id], occurred_at=now))
    return again


def with_sender_ids(source_ids: Collection[int], ids: Collection[str]) -> QuerySet[Alert]:
    # The last condition lets the partial index serve.
    return Alert.objects.filter(source__in=source_ids, sender_id__in=ids, sender_id__gt="")


def _chain(source: Source, said: list[Incoming], last: Alert | None, now: datetime) -> list[str]:
    """With no times, only what came before under an id tells a re-fire from a retry.

    The first half of each key stands for all that the body says under the id, so that a retried
    body is known even if it both fires and resolves. A file's rows bring keys of their own.
    """
    whole = key_of(*map(content_of, said))[:HALF]
    key, content = (last.identity, content_of(last)) if last else ("", None)
    if last and now - last.received_at >= RETRY_HORIZON:
        content = None
    elif key.startswith(whole) and not said[0].row_key:
        return [key] * len(said)
    keys = []
    for alert in said:
        if content_of(alert) != content:
            chained = whole + key_of(source.pk, alert.sender_id, key)[:HALF]
            key = key_of(source.pk, alert.row_key) if alert.row_key else chained
            content = content_of(alert)
        keys.append(key)
    return keys


def content_of(alert: Incoming | Alert) -> tuple[str, bool, int]:
    return alert.series, alert.is_resolved, int(alert.severity)


def _latest(source: Source, ids: Collection[str]) -> dict[str, Alert]:
    if not ids:
        return {}
    newest = with_sender_ids([source.pk], list(ids)).values("sender_id").annotate(last=Max("pk"))
    alerts = Alert.objects.filter(pk__in=newest.values("last")).select_related("case")
    own = "sender_id series is_resolved severity identity received_at".split()
    return {a.sender_id: a for a in alerts.only(*own, "case__reason_code", "case__closed_at")}

"""When each source was last heard, and a case for one that should be regular and goes silent."""

import uuid
from datetime import datetime, timedelta

from django.db import transaction
from django.db.models import OuterRef, QuerySet, Subquery

from accounts.models import User
from accounts.services import require_person
from common import clock
from common.text import spell_duration, storable
from trail import services as trail
from trail.events import Event
from triage import rights
from triage.formats import format_named
from triage.intake.cleaning import clean
from triage.intake.storing import store
from triage.models import Alert, Source

# Starts the ids of the alerts that Watchdesk itself files under a source.
OWN = "watchdesk:"
# A storm of repeats or of bad tokens costs one write in this time, not one each.
NOTED_EVERY = timedelta(minutes=1)


def with_last_alert(sources: QuerySet[Source]) -> QuerySet[Source]:
    sent = Alert.objects.filter(source=OuterRef("pk")).exclude(sender_id__startswith=OWN)
    return sources.annotate(last_alert=Subquery(sent.order_by("-pk").values("received_at")[:1]))


def last_seen(source: Source) -> datetime | None:
    """Of a source from `with_last_alert`."""
    return max(filter(None, [vars(source)["last_alert"], source.heard_at]), default=None)


def note_contact(source: Source) -> None:
    """A repeat or a ping stores no alert, and still shows that the sender is alive."""
    now, every = clock.now(), min(NOTED_EVERY, (source.silent_after or timedelta.max) / 10)
    if source.heard_at is None or now - source.heard_at >= every:
        source.heard_at = now
        Source.objects.filter(pk=source.pk).update(heard_at=now)


def note_refusal(name: str) -> None:
    now = clock.now()
    due = Source.objects.filter(name=storable(name)).exclude(refused_at__gt=now - NOTED_EVERY)
    if due.exists():
        due.update(refused_at=now)


@transaction.atomic
def send_test(source: Source, *, actor: User) -> None:
    require_person(actor)
    rights.require_worker(actor, source.queue_id)
    _file(
        source,
        title=f"Test alert for {source}",
        severity="info",
        description=f"{actor} sent this from the Sources page.",
        id=f"{OWN}test:{uuid.uuid4()}",
    )
    trail.record(
        trail.draft(Event.SOURCE_TESTED, actor=actor, queue_id=source.queue_id, source=source.name)
    )


def sweep() -> None:
    now = clock.now()
    for source in with_last_alert(
        Source.objects.filter(is_active=True).exclude(silent_after=None, is_silent=False)
    ):
        seen = last_seen(source)
        since = max(filter(None, [seen, source.watched_since]), default=now)
        is_silent = source.silent_after is not None and now - since > source.silent_after
        if is_silent != source.is_silent:
            _turn(source, is_silent, seen)


@transaction.atomic
def _turn(source: Source, is_silent: bool, seen: datetime | None) -> None:
    if not Source.objects.filter(pk=source.pk, is_silent=not is_silent).update(is_silent=is_silent):
        return
    words = f"It was last heard at {seen:%Y-%m-%d %H:%M} UTC." if seen else "It was never heard."
    if source.silent_after:
        words += f" It should send at least every {spell_duration(source.silent_after)}."
    _file(
        source,
        title=f"The source {source} has gone silent",
        state="firing" if is_silent else "resolved",
        severity="high",
        description=words,
        id=f"{OWN}silence",
    )
    event = Event.SOURCE_SILENT if is_silent else Event.SOURCE_HEARD
    trail.record(trail.draft(event, queue_id=source.queue_id, source=source.name))


def _file(source: Source, **record: str) -> None:
    record["time"] = clock.now().isoformat()
    fields = format_named("generic").read(record)
    fields.entities = [("source", source.name)]
    store(source, [clean(fields, record, "", None)])

"""What senders sent."""

import json

from django.db import models
from django.db.models import Q

from common.quick import QuickModel
from common.text import shorten
from triage.models.cases import UNCHECKED, Case
from triage.models.desk import Source
from triage.vocabulary import (
    Severity,
)

ORIGINAL_SHOWN = 50_000


class Alert(QuickModel):
    """One event as received. Only its place (`case`, `joined`) is ever written again."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="alerts", **UNCHECKED)
    received_at = models.DateTimeField()
    occurred_at = models.DateTimeField()
    title = models.TextField()
    description = models.TextField(blank=True)
    is_resolved = models.BooleanField(default=False)
    has_state = models.BooleanField(default=False)
    severity = models.SmallIntegerField(choices=Severity)
    entities = models.JSONField(default=list)
    link = models.TextField(blank=True)
    oddities = models.TextField(blank=True)
    # JSON in ASCII, which can hold what jsonb refuses, such as NUL.
    original = models.TextField()

    sender_id = models.CharField(max_length=255, blank=True)
    # What fires and later resolves, where the sender's id does not say.
    series = models.CharField(max_length=32)
    # The same for a sender's retry. Empty where the sender gives no id.
    identity = models.CharField(max_length=32, blank=True)

    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="alerts", **UNCHECKED)
    # The version that the case reached when this alert joined it.
    joined = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["identity"], condition=Q(identity__gt=""), name="alert_identity"
            )
        ]
        indexes = [
            models.Index(
                fields=["case", "joined"], condition=Q(case__isnull=False), name="alert_case"
            ),
            models.Index(fields=["id"], condition=Q(case__isnull=True), name="alert_ungrouped"),
            models.Index(fields=["source", "id"], name="alert_source"),
            models.Index(
                fields=["sender_id", "source", "id"],
                condition=Q(sender_id__gt=""),
                name="alert_sender_id",
            ),
        ]

    @property
    def entity_names(self) -> str:
        return " ".join(name for _, name in self.entities)

    @property
    def pretty_original(self) -> str:
        text = self.original
        if len(text) <= ORIGINAL_SHOWN:
            text = json.dumps(json.loads(text), indent=2, ensure_ascii=False)
        text = shorten(text, ORIGINAL_SHOWN)
        return text.encode(errors="backslashreplace").decode()


class DeadLetter(models.Model):
    """Input that could not be read, kept whole until a person retries or dismisses it."""

    source = models.ForeignKey(Source, models.PROTECT, related_name="dead_letters")
    received_at = models.DateTimeField()
    body = models.BinaryField()
    cause = models.TextField()
    # Where a person confirms what the sender asks.
    link = models.TextField(blank=True)
    settled_at = models.DateTimeField(null=True)

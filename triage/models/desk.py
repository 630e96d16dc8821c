"""What an administrator declares. A pruned row turns inactive, since history points at it."""

from datetime import timedelta

from django.db import models

from accounts.models import Token, User
from triage.vocabulary import Criticality

DEFAULT_WINDOW = timedelta(hours=1)
DEFAULT_AUDIT_RATE = 0.02


class Queue(models.Model):
    name = models.CharField(max_length=100, unique=True)
    window = models.DurationField(default=DEFAULT_WINDOW)
    audit_rate = models.FloatField(default=DEFAULT_AUDIT_RATE)
    is_active = models.BooleanField(default=True)

    class Meta:
        default_permissions = ()
        permissions = [("work_queue", "Can work cases"), ("supervise_queue", "Can supervise")]

    def __str__(self) -> str:
        return self.name


class Source(models.Model):
    name = models.CharField(max_length=100, unique=True)
    format = models.CharField(max_length=100)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="sources")
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name


class SourceToken(Token):
    source = models.ForeignKey(Source, models.CASCADE, related_name="tokens")


class Asset(models.Model):
    name = models.CharField(max_length=255, unique=True)
    owner = models.CharField(max_length=255, blank=True)
    criticality = models.SmallIntegerField(choices=Criticality, default=Criticality.MEDIUM)
    aliases = models.JSONField(default=list)
    # `apply --prune` leaves alone what came from a table, and a table what came from the config.
    from_table = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.name


class AssetName(models.Model):
    """An asset's name or one of its aliases, case-folded."""

    key = models.TextField(primary_key=True)
    asset = models.ForeignKey(Asset, models.CASCADE, related_name="names")


class Rule(models.Model):
    name = models.CharField(max_length=100, unique=True)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="rules")
    condition = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="rules")
    rationale = models.TextField()
    review_by = models.DateField()
    critical_assets = models.JSONField(default=list)
    version = models.PositiveIntegerField(default=1)
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name

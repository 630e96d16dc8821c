"""What an administrator declares. A pruned row turns inactive, since history points at it."""

from datetime import timedelta

from django.db import models

from accounts.models import Token, User
from common import secrets
from common.quick import QuickModel
from triage.formats import format_with
from triage.formats.base import Format
from triage.vocabulary import Criticality, Severity

DEFAULT_WINDOW = timedelta(hours=1)
DEFAULT_AUDIT_RATE = 0.02
# Longer than a meeting, and shorter than a shift.
DEFAULT_CLAIM = timedelta(hours=2)
RESPONSE_TIMES = {
    Severity.CRITICAL: timedelta(minutes=15),
    Severity.HIGH: timedelta(hours=1),
    Severity.MEDIUM: timedelta(hours=8),
    Severity.LOW: timedelta(days=3),
    Severity.INFO: timedelta(days=7),
}


class Queue(QuickModel):
    name = models.CharField(max_length=100, unique=True)
    window = models.DurationField(default=DEFAULT_WINDOW)
    audit_rate = models.FloatField(default=DEFAULT_AUDIT_RATE)
    # Seconds by severity's name, where they differ from `RESPONSE_TIMES`.
    response_seconds = models.JSONField(default=dict)
    claim_lasts = models.DurationField(default=DEFAULT_CLAIM)
    takes_requests = models.BooleanField(default=False)
    # Where a request waits when the router is unsure.
    is_front_desk = models.BooleanField(default=False)
    # Without it, nothing of this queue is ever sent to a model.
    uses_model = models.BooleanField(default=True)
    investigate_when = models.TextField(blank=True)
    # Supervisors' switches. The config file leaves them alone.
    learned_closing = models.BooleanField(default=False)
    closing_stopped = models.BooleanField(default=False)
    # Rises with each change after which closed cases may take in no more without being judged.
    era = models.IntegerField(default=0)
    is_active = models.BooleanField(default=True)

    class Meta:
        default_permissions = ()
        permissions = [
            ("work_queue", "Can work cases"),
            ("supervise_queue", "Can supervise"),
            ("audit_queue", "Can read and export, and change nothing"),
        ]

    def __str__(self) -> str:
        return self.name

    def response_time(self, severity: int) -> timedelta:
        own = self.response_seconds and self.response_seconds.get(Severity(severity).label)
        return timedelta(seconds=own) if own else RESPONSE_TIMES[severity]  # type: ignore[index]


class Source(QuickModel):
    name = models.CharField(max_length=100, unique=True)
    format = models.CharField(max_length=100)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="sources")
    # Groups whose members may send to it with their own tokens.
    senders = models.JSONField(default=list)
    is_active = models.BooleanField(default=True)

    # The text of its latest `MappingVersion`, kept here so that a request needs no second query.
    mapping = models.TextField(blank=True)
    mapping_version = models.PositiveIntegerField(default=0)
    mapping_from_config = models.BooleanField(default=False)

    # For a sender that chooses its own signing secret. Otherwise the desk's key gives one.
    secret_env = models.CharField(max_length=100, blank=True)
    secret_version = models.PositiveIntegerField(default=0)

    silent_after = models.DurationField(null=True)
    watched_since = models.DateTimeField(null=True)
    is_silent = models.BooleanField(default=False)
    # Roughly when it last sent something that stored no alert, and when it was last turned away.
    heard_at = models.DateTimeField(null=True)
    refused_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name

    @property
    def reader(self) -> Format:
        return format_with(self.format, self.mapping)

    def signing_secret(self) -> str:
        name = f"{self.name}:{self.secret_version}"
        return secrets.signing_secret("source", name, self.secret_env or None)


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


class RuleTerms(models.Model):
    """What a rule says. With `ends_at` it is a maintenance window, and needs no review."""

    condition = models.TextField()
    owner = models.ForeignKey(User, models.PROTECT, related_name="+")
    rationale = models.TextField()
    review_by = models.DateField(null=True)
    starts_at = models.DateTimeField(null=True)
    ends_at = models.DateTimeField(null=True)
    critical_assets = models.JSONField(default=list)
    version = models.PositiveIntegerField(default=0)

    class Meta:
        abstract = True


class Rule(RuleTerms):
    name = models.CharField(max_length=100, unique=True)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="rules")
    # `apply --prune` leaves alone what was made in the browser, and the browser what was applied.
    from_config = models.BooleanField(default=False)
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name

    @property
    def closer(self) -> str:
        return f"rule:{self.name}"


class RuleVersion(RuleTerms):
    rule = models.ForeignKey(Rule, models.PROTECT, related_name="versions")
    saved_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    saved_at = models.DateTimeField()

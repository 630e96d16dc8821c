"""What automatic closing learns from, and the record by which it is judged."""

from django.db import models
from django.db.models import Q

from accounts.models import User
from common import clock
from common.days import Day
from triage import signatures
from triage.models.cases import Case
from triage.models.desk import Queue
from triage.vocabulary import Severity, Verdict


class Lesson(models.Model):
    """A verdict of `noise` or `real`, with what the learner needs to know of its case."""

    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    # An imported one has no case, and a key that keeps it from being imported twice.
    case = models.OneToOneField(Case, models.CASCADE, null=True, related_name="lesson")
    imported_as = models.CharField(max_length=32, null=True, unique=True)  # noqa: DJ001
    title = models.TextField()
    title_values = models.JSONField(default=list)
    entity = models.TextField()
    pattern = models.CharField(max_length=32)
    key = models.CharField(max_length=32)
    signature_version = models.PositiveSmallIntegerField(default=signatures.VERSION)

    is_real = models.BooleanField()
    by = models.ForeignKey(User, models.PROTECT, null=True, db_index=False, related_name="+")
    at = models.DateTimeField()
    began_at = models.DateTimeField()
    severity = models.SmallIntegerField(choices=Severity)
    alerts_an_hour = models.FloatField()
    seconds = models.FloatField()

    class Meta:
        indexes = [
            models.Index(fields=["pattern", "at"], name="lesson_pattern"),
            models.Index(fields=["queue", "id", "case"], name="lesson_queue"),
        ]


class Standing(models.Model):
    """A closer's own record in one queue."""

    queue = models.ForeignKey(Queue, models.PROTECT, related_name="standings")
    closer = models.CharField(max_length=150)
    clean_audits = models.PositiveIntegerField(default=0)
    suspended_at = models.DateTimeField(null=True)
    missed = models.ForeignKey(Case, models.PROTECT, null=True, related_name="+")
    # Supervisors see a banner until one of them has taken note of the miss.
    is_unnoted = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "closer"], name="one_standing")]


class Closings(models.Model):
    """How many cases a closer closed on one day with one chance of audit."""

    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    day = models.DateField()
    closer = models.CharField(max_length=150)
    chance = models.FloatField()
    cases = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["queue", "day", "closer", "chance"], name="one_count")
        ]


class Audit(models.Model):
    """It keeps the closer and the reason as drawn, since the case's own may change."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="audits")
    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="audits")
    closer = models.CharField(max_length=150)
    reason = models.TextField()
    chance = models.FloatField()
    drawn_at = models.DateTimeField()
    # When it is put before people.
    ready_at = models.DateTimeField()
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    answered_by = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    answered_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [
            models.Index(fields=["queue", "drawn_at"], name="audit_drawn"),
            models.Index("queue", Day("drawn_at"), "closer", "chance", "verdict", name="audit_day"),
            models.Index(
                fields=["queue", "ready_at"],
                condition=Q(answered_at__isnull=True),
                name="audit_waiting",
            ),
            # For a supervisor of several queues.
            models.Index(
                fields=["ready_at", "id", "queue"],
                condition=Q(answered_at__isnull=True),
                name="audit_next",
            ),
        ]


class Review(models.Model):
    """Cases that the agents should judge again, when they may be too many to mark one by one."""

    class Of(models.TextChoices):
        DESK = "desk"
        QUEUE = "queue"
        PATTERN = "pattern"
        # The learned closes around a real case.
        NEIGHBOURS = "neighbours"
        # What a closer closed around its miss.
        MISS = "miss"

    of = models.CharField(max_length=10, choices=Of)
    subject = models.TextField()
    # This pass has yet to do the cases with lower ids than this. Zero until it has begun.
    before = models.BigIntegerField(default=0)
    # How often it has been asked for, now and when this pass began. One more pass serves the rest.
    asks = models.BigIntegerField(default=1)
    asks_covered = models.BigIntegerField(default=0)
    waits_since = models.DateTimeField(default=clock.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["of", "subject"], name="review_once")]

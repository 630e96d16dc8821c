import uuid

from django.db import models
from django.db.models import Q

from accounts.models import User
from triage.models import Case, Queue
from triage.vocabulary import Severity


class Notice(models.Model):
    """Something that one person is told, in the app."""

    user = models.ForeignKey(User, models.CASCADE, db_index=False, related_name="notices")
    at = models.DateTimeField()
    text = models.TextField()
    path = models.CharField(max_length=200)
    # It is shown only while its reader may still see what it is about.
    queue_id = models.BigIntegerField(null=True)
    proposal_id = models.BigIntegerField(null=True)
    is_read = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["user", "id"], name="notice_user"),
            models.Index(fields=["user"], condition=Q(is_read=False), name="notice_unread"),
        ]


class Way(models.TextChoices):
    EMAIL = "email"
    APPRISE = "apprise"
    PAGERDUTY = "pagerduty"
    WEBHOOK = "webhook"
    CALLBACK = "callback"


class Channel(models.Model):
    """Somewhere outside that a queue's news goes, or its pages."""

    name = models.CharField(max_length=100, unique=True)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="channels")
    way = models.CharField(max_length=10, choices=Way)
    url = models.TextField(blank=True)
    # The environment variable with its Apprise URL, routing key or signing secret.
    variable = models.CharField(max_length=100, blank=True)
    # Set on a channel that pages, which then carries nothing else.
    page_from = models.SmallIntegerField(choices=Severity, null=True)
    repeat = models.DurationField()
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name


class Page(models.Model):
    """Goes on until each of its cases is claimed or closed."""

    channel = models.ForeignKey(Channel, models.PROTECT, related_name="pages")
    key = models.UUIDField(default=uuid.uuid4)
    cases = models.ManyToManyField(Case, related_name="pages")
    started_at = models.DateTimeField()
    sent_at = models.DateTimeField()
    is_live = models.BooleanField(default=True, db_index=True)


class Delivery(models.Model):
    """One message on its way out. It is removed once it has arrived."""

    way = models.CharField(max_length=10, choices=Way)
    channel = models.ForeignKey(Channel, models.PROTECT, null=True, related_name="+")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    page = models.ForeignKey(Page, models.PROTECT, null=True, related_name="deliveries")
    # Names the receiver. Messages to one go in order, and words to one can become a digest.
    line = models.CharField(max_length=40, db_index=True)
    key = models.UUIDField(default=uuid.uuid4)
    subject = models.TextField()
    body = models.TextField()
    attempts = models.PositiveSmallIntegerField(default=0)
    # Since when it has waited. Empty on a dead letter.
    due_at = models.DateTimeField(null=True, db_index=True)
    cause = models.TextField(blank=True)

    @property
    def receiver(self) -> str:
        return str(self.channel or self.user)


class Line(models.Model):
    """How much one receiver has been sent lately, and who is sending to it now."""

    name = models.CharField(primary_key=True, max_length=40)
    held_until = models.DateTimeField()
    burst_began = models.DateTimeField()
    sent_in_burst = models.PositiveIntegerField(default=0)


class SavedView(models.Model):
    """A queue under some filters, kept in one person's sidebar."""

    user = models.ForeignKey(User, models.CASCADE, related_name="views")
    queue = models.ForeignKey(Queue, models.CASCADE, related_name="+")
    name = models.CharField(max_length=40)
    parameters = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_view")]


class Presence(models.Model):
    """The case that someone has open, so that others are led to another."""

    user = models.OneToOneField(User, models.CASCADE, primary_key=True, related_name="+")
    case_id = models.BigIntegerField()
    at = models.DateTimeField()

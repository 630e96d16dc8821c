from django.db import models
from django.db.models import Q

from accounts.models import User
from triage.models.cases import Case
from triage.models.desk import Queue


class Request(models.Model):
    """Someone asking for something. Its case is the work; this is what the requester may see."""

    case = models.OneToOneField(Case, models.PROTECT, primary_key=True, related_name="request")
    requester = models.ForeignKey(User, models.PROTECT, db_index=False, related_name="requests")
    text = models.TextField()
    # What the requester would have proposed, as JSON: {"action": ..., "arguments": {...}}.
    prefill_json = models.TextField(default="{}")

    # The router's turn is over once `routed_at` is set.
    routed_at = models.DateTimeField(null=True)
    guesses = models.JSONField(default=list)
    confidence = models.FloatField(default=0)
    # The chance that it had of being put before a person: 1 if the router was unsure.
    chance = models.FloatField(default=1)
    # Set only where the router sent it on with no person.
    sent_to = models.ForeignKey(Queue, models.PROTECT, null=True, db_index=False, related_name="+")
    reason = models.TextField(blank=True)
    awaits_requester = models.BooleanField(default=False)

    class Meta:
        indexes = [
            models.Index(fields=["case"], condition=Q(routed_at__isnull=True), name="request_new"),
            models.Index(fields=["requester", "case"], name="request_by"),
            models.Index(
                fields=["requester"], condition=Q(awaits_requester=True), name="request_asked"
            ),
        ]


class Message(models.Model):
    """What the requester and the desk say to each other. Notes are not among them."""

    request = models.ForeignKey(Request, models.PROTECT, related_name="messages")
    # With none, Watchdesk itself tells the requester of an outcome.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    text = models.TextField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]


class RoutingExample(models.Model):
    """A person's word on where a request belongs."""

    request = models.OneToOneField(Request, models.CASCADE, null=True, related_name="example")
    imported_as = models.CharField(max_length=32, null=True, unique=True)  # noqa: DJ001
    text = models.TextField()
    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["queue", "id", "request"], name="example_queue")]

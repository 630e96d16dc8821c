import json

from django.db import models
from django.db.models import Q


class Lookup(models.Model):
    """What a tool said of an entity, kept until it expires."""

    tool = models.CharField(max_length=100)
    kind = models.CharField(max_length=40)
    key = models.TextField()
    value = models.TextField()
    # Empty, unless the tool is only for some groups. Then each asker has answers of their own.
    owner = models.CharField(max_length=150, blank=True)
    # The ids of the queues whose rules may read it. Null for all.
    queues = models.JSONField(null=True)
    # Who it was last asked for, and from which case. With no asker, Watchdesk wanted it.
    asker = models.CharField(max_length=150, blank=True)
    case_id = models.BigIntegerField()
    # Set while it waits to be fetched.
    due_at = models.DateTimeField(null=True)
    fetched_at = models.DateTimeField(null=True)
    expires_at = models.DateTimeField(null=True)
    # Null where the tool found nothing, or failed.
    result_json = models.TextField(default="null")
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["key", "tool", "owner"], name="one_lookup")]
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="lookup_due")
        ]

    @property
    def result(self) -> object:
        return json.loads(self.result_json)

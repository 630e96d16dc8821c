from datetime import timedelta

from django.db import models

from common import clock
from triage.models import Queue

STALE_AFTER = timedelta(days=180)


class Runbook(models.Model):
    # The declared folder that it is synced from. Empty for an upload.
    folder = models.CharField(max_length=100, blank=True)
    name = models.CharField(max_length=500)
    # Who may read it: all who work in any queue, or only those in `queues`.
    is_for_all = models.BooleanField(default=False)
    queues = models.ManyToManyField(Queue, related_name="+")

    content = models.BinaryField()
    digest = models.CharField(max_length=64)
    # A synced file's size and time, so that an untouched one is not even read.
    stamp = models.CharField(max_length=60, blank=True)
    # When it last changed, or a person said that it still holds.
    reviewed_at = models.DateTimeField()
    stale_after = models.DurationField(default=STALE_AFTER)

    # The sentence model that it was indexed with: empty for none, and null until it is indexed.
    indexed_with = models.CharField(max_length=500, null=True)  # noqa: DJ001
    title = models.TextField()
    error = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["folder", "name"], name="one_runbook")]

    def __str__(self) -> str:
        return self.title

    @property
    def is_stale(self) -> bool:
        return clock.now() - self.reviewed_at > self.stale_after


class Passage(models.Model):
    runbook = models.ForeignKey(Runbook, models.CASCADE, related_name="passages")
    heading = models.TextField()
    text = models.TextField()
    vector = models.BinaryField(null=True)


class Posting(models.Model):
    """How much a word says about a passage, before its rarity is counted."""

    term = models.CharField(max_length=40)
    passage = models.ForeignKey(Passage, models.CASCADE, related_name="+")
    weight = models.FloatField()
    is_in_heading = models.BooleanField()

    class Meta:
        indexes = [models.Index(fields=["term"], name="posting_term")]


class Question(models.Model):
    """Something that people ask, with the runbook that search should find for it."""

    runbook = models.ForeignKey(Runbook, models.CASCADE, related_name="questions")
    text = models.TextField()
    # Where that runbook came after the last indexing: from 1, or 0 for not among the results.
    place = models.PositiveSmallIntegerField(null=True)
    measured_at = models.DateTimeField(null=True)

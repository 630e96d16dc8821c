from django.db import models

from common.quick import QuickModel
from triage.models import Case
from triage.models.cases import UNCHECKED


class Status(models.TextChoices):
    ANSWERED = "answered"
    PARTIAL = "partial"
    ABSTAINED = "abstained"


class Finding(QuickModel):
    """An agent's answer, kept append-only whenever it failed or the case's standing changed."""

    case = models.ForeignKey(Case, models.PROTECT, related_name="findings", **UNCHECKED)
    at = models.DateTimeField()
    agent = models.CharField(max_length=40)
    version = models.PositiveSmallIntegerField()
    status = models.CharField(max_length=10, choices=Status)
    reason = models.CharField(max_length=40)
    confidence = models.FloatField()
    summary = models.TextField()
    evidence = models.JSONField()

    class Meta:
        indexes = [models.Index(fields=["case", "id"], name="finding_case")]

from django.db import models


class Lane(models.TextChoices):
    """A Celery queue with workers of its own, so that a slow target never delays triage."""

    TRIAGE = "triage"
    OUTBOUND = "outbound"
    # Only on a desk that has a key for a model.
    MODEL = "model"


class Heartbeat(models.Model):
    lane = models.CharField(primary_key=True, max_length=20, choices=Lane)
    at = models.DateTimeField()

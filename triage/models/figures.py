"""Running counts, so that a dashboard costs the same however many cases there are."""

from django.db import models

from triage.models.desk import Queue


class Figure(models.Model):
    """How many of the cases that began on one day stand in one way now."""

    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    day = models.DateField()
    outcome = models.CharField(max_length=10)
    is_open = models.BooleanField()
    # Its place among `figures.SPANS`, from 1. With no verdict, 0.
    took = models.PositiveSmallIntegerField()
    cases = models.BigIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["queue", "day", "outcome", "is_open", "took"], name="one_figure"
            )
        ]


class Intake(models.Model):
    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    day = models.DateField()
    alerts = models.BigIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["queue", "day"], name="one_intake")]

import json
from typing import Any

from django.db import models


class Declaration(models.Model):
    """One item of the config that only the agents read."""

    kind = models.CharField(max_length=20)
    name = models.CharField(max_length=100)
    spec_json = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["kind", "name"], name="declared_once")]


class ToolState(models.Model):
    """What is known of a tool apart from its declaration. The config file leaves it alone."""

    name = models.CharField(primary_key=True, max_length=100)
    is_off = models.BooleanField(default=False)
    # For an MCP server: the tools that it listed, when it was asked, and why that failed.
    listed_json = models.TextField(default="[]")
    listed_at = models.DateTimeField(null=True)
    error = models.TextField(blank=True)

    @property
    def listed(self) -> list[dict[str, Any]]:
        return list(json.loads(self.listed_json))


class Slot(models.Model):
    """One of the calls that a tool may have under way, in any worker."""

    name = models.CharField(primary_key=True, max_length=120)
    held_until = models.DateTimeField()

import json
from functools import cached_property
from typing import Any

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q

from accounts.models import User
from approvals.definitions import Definition, Http, Policy
from common.text import canonical, sha256
from triage.models import Case, Queue


class State(models.TextChoices):
    PENDING = "pending"
    APPROVED = "approved"
    EXECUTING = "executing"
    SUCCEEDED = "succeeded"
    FAILED = "failed"
    UNKNOWN = "unknown"
    REJECTED = "rejected"
    EXPIRED = "expired"
    WITHDRAWN = "withdrawn"
    UNDONE = "undone"


class Choice(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"


class Channel(models.TextChoices):
    BROWSER = "browser"
    TOKEN = "token"


class Action(models.Model):
    name = models.CharField(max_length=100, unique=True)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="actions")
    # JSON kept as text, so that the arguments keep the order in which they were declared.
    definition_json = models.TextField()
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def definition(self) -> Definition:
        return Definition.model_validate_json(self.definition_json)


class Proposal(models.Model):
    action = models.ForeignKey(Action, models.PROTECT, related_name="proposals")
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="proposals")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="proposals")
    proposer = models.ForeignKey(User, models.PROTECT, related_name="proposals")
    reason = models.TextField()
    proposed_at = models.DateTimeField()

    # What is signed for. `digest` covers all of it.
    key = models.UUIDField(unique=True)
    target_json = models.TextField()
    arguments_json = models.TextField()
    effect = models.TextField()
    policy_json = models.TextField()
    digest = models.CharField(max_length=64)

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    version = models.PositiveIntegerField(default=0)
    step = models.PositiveSmallIntegerField(default=0)
    reached = models.ManyToManyField(Group, related_name="+")
    # While pending, the end of the step. While executing, when to give the call up for lost.
    deadline = models.DateTimeField(null=True)
    result = models.TextField(blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["state", "id"], name="proposal_state"),
            models.Index(
                fields=["deadline"], condition=Q(deadline__isnull=False), name="proposal_deadline"
            ),
        ]

    def __str__(self) -> str:
        return f"Proposal {self.pk}"

    @cached_property
    def arguments(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments_json))

    @cached_property
    def target(self) -> Http:
        return Http.model_validate_json(self.target_json)

    @cached_property
    def policy(self) -> Policy:
        return Policy.model_validate_json(self.policy_json)

    @property
    def is_pending(self) -> bool:
        return self.state == State.PENDING

    @property
    def is_under_way(self) -> bool:
        return self.state in (State.PENDING, State.APPROVED, State.EXECUTING)

    def compute_digest(self) -> str:
        signed = [self.target_json, self.arguments_json, self.effect, self.policy_json]
        return sha256(canonical([str(self.key), self.action.name, *signed]))


class Decision(models.Model):
    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="decisions")
    user = models.ForeignKey(User, models.PROTECT, related_name="decisions")
    choice = models.CharField(max_length=10, choices=Choice)
    digest = models.CharField(max_length=64)
    reason = models.TextField(blank=True)
    channel = models.CharField(max_length=10, choices=Channel)
    at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["proposal", "user", "digest"], name="one_decision_each")
        ]

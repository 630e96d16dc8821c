import json
from functools import cached_property, lru_cache
from typing import Any

from django.contrib.auth.models import Group
from django.db import models
from django.db.models import Q

from accounts.models import User
from approvals.definitions import Definition, Policy
from approvals.targets import Target
from common import tracing
from common.quick import QuickModel
from common.text import ERASED, canonical, sha256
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


UNDER_WAY = [State.PENDING.value, State.APPROVED.value, State.EXECUTING.value]
# An unknown outcome holds its target too, until a person has looked.
LIVE = [*UNDER_WAY, State.UNKNOWN.value]
IS_LIVE = Q(*(("state", state) for state in LIVE), _connector=Q.OR)


class Choice(models.TextChoices):
    APPROVE = "approve"
    REJECT = "reject"


class Channel(models.TextChoices):
    BROWSER = "browser"
    TOKEN = "token"


class Action(QuickModel):
    name = models.CharField(max_length=100, unique=True)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="actions")
    # JSON kept as text, so that the arguments keep the order in which they were declared.
    definition_json = models.TextField()
    # Set where it stands for a tool of this MCP server, and is not declared by itself.
    server = models.CharField(max_length=100, blank=True)
    is_active = models.BooleanField(default=True)

    def __str__(self) -> str:
        return self.name

    @cached_property
    def definition(self) -> Definition:
        return _definition(self.definition_json)


class Proposal(QuickModel):
    action = models.ForeignKey(Action, models.PROTECT, related_name="proposals")
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="proposals")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="proposals")
    proposer = models.ForeignKey(User, models.PROTECT, related_name="proposals")
    # Whoever changes the arguments is a proposer too.
    editors = models.ManyToManyField(User, related_name="+")
    reason = models.TextField()
    proposed_at = models.DateTimeField()
    # Hashes of the proposer's Idempotency-Key, and of what they asked for under it.
    request_key = models.CharField(max_length=32, blank=True)
    request_digest = models.CharField(max_length=32, blank=True)
    # An undo is a proposal of its own, approved from the start, that runs the action's `undo`.
    undoes = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, related_name="undos"
    )

    # What is signed for. `digest` covers all of it.
    key = models.UUIDField(unique=True)
    revision = models.PositiveIntegerField(default=0)
    definition_json = models.TextField()
    arguments_json = models.TextField()
    effect = models.TextField()
    policy_json = models.TextField()
    digest = models.CharField(max_length=64)
    target_key = models.CharField(max_length=32, blank=True)

    state = models.CharField(max_length=10, choices=State, default=State.PENDING)
    version = models.PositiveIntegerField(default=0)
    step = models.PositiveSmallIntegerField(default=0)
    reached = models.ManyToManyField(Group, related_name="+")
    # When the step ends, the approval lapses, or the call is given up for lost.
    deadline = models.DateTimeField(null=True)
    remind_at = models.DateTimeField(null=True)
    # When a worker should next try to run it. Empty where the caller does.
    run_at = models.DateTimeField(null=True)
    attempts = models.PositiveSmallIntegerField(default=0)
    first_attempt_at = models.DateTimeField(null=True)
    ran_unasked = models.BooleanField(default=False)
    result = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["action", "target_key"],
                condition=Q(state__in=LIVE, target_key__gt=""),
                name="one_live_for_a_target",
            ),
            models.UniqueConstraint(
                fields=["proposer", "request_key"],
                condition=Q(request_key__gt=""),
                name="asked_once",
            ),
        ]
        indexes = [
            # Most have ended. With those in an index, SQLite would read the table in its stead.
            models.Index(fields=["id"], condition=Q(state="pending"), name="proposal_pending"),
            models.Index(fields=["id"], condition=Q(state="unknown"), name="proposal_unknown"),
            models.Index(fields=["queue"], condition=IS_LIVE, name="proposal_live"),
            models.Index(
                fields=["target_key"], condition=Q(target_key__gt=""), name="proposal_target"
            ),
            models.Index(
                fields=["action", "proposed_at"],
                condition=Q(ran_unasked=True),
                name="proposal_unasked",
            ),
            *(
                models.Index(
                    fields=[name],
                    condition=Q(**{f"{name}__isnull": False}),
                    name=f"proposal_{name}",
                )
                for name in ("deadline", "remind_at", "run_at", "undoes")
            ),
        ]

    def __str__(self) -> str:
        return f"Proposal {self.pk}"

    @property
    def arguments(self) -> dict[str, Any]:
        return dict(json.loads(self.arguments_json))

    @property
    def definition(self) -> Definition:
        return _definition(self.definition_json)

    @property
    def target(self) -> Target:
        undo = self.definition.undo if self.undoes_id else None
        return (undo or self.definition).target

    @property
    def policy(self) -> Policy:
        return _policy(self.policy_json)

    @property
    def is_pending(self) -> bool:
        return self.state == State.PENDING

    @property
    def is_erased(self) -> bool:
        return self.effect == ERASED

    @property
    def is_under_way(self) -> bool:
        return self.state in UNDER_WAY

    @property
    def is_reversible(self) -> bool:
        return self.definition.undo is not None and self.undoes_id is None

    @property
    def trace_id(self) -> str:
        subject = ("case", self.case_id) if self.case_id else ("proposal", self.pk)
        return tracing.trace_id(*subject)

    def compute_digest(self) -> str:
        which = [str(self.key), self.revision, self.action.name, self.undoes_id]
        terms = [self.definition_json, self.arguments_json, self.effect, self.policy_json]
        return sha256(canonical([*which, *terms]))


class Decision(models.Model):
    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="decisions")
    user = models.ForeignKey(User, models.PROTECT, related_name="decisions")
    choice = models.CharField(max_length=10, choices=Choice)
    # It counts only while the proposal still has this digest.
    digest = models.CharField(max_length=64)
    reason = models.TextField(blank=True)
    # What a rejection suggests instead: words, or other arguments.
    alternative_json = models.TextField(default="null")
    channel = models.CharField(max_length=10, choices=Channel)
    at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]
        constraints = [
            models.UniqueConstraint(fields=["proposal", "user", "digest"], name="one_decision_each")
        ]

    @property
    def alternative(self) -> object:
        return json.loads(self.alternative_json)


class Comment(models.Model):
    """An approver's question, or the answer to one."""

    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="comments")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    text = models.TextField()
    at = models.DateTimeField()

    class Meta:
        ordering = ["pk"]


@lru_cache(maxsize=500)
def _definition(text: str) -> Definition:
    return Definition.model_validate_json(text)


@lru_cache(maxsize=500)
def _policy(text: str) -> Policy:
    return Policy.model_validate_json(text)

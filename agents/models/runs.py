import json
from functools import cached_property
from typing import Any

from django.db import models
from django.db.models import Q

from accounts.models import User
from agents.models.findings import Status
from approvals.models import Proposal
from common import tracing
from common.quick import QuickModel
from triage.models import Case, Queue

# Their indexes leave out the empty ones, for which SQLite would take them to be useless.
SELDOM: dict[str, Any] = {"null": True, "db_index": False}


class RunState(models.TextChoices):
    WORKING = "working"
    # For a decision on what it proposed.
    WAITING = "waiting"
    ENDED = "ended"


class Ending(models.TextChoices):
    """A run's reason code."""

    FINISHED = "finished", "It finished."
    STEP_CAP = "step_cap", "It used all of its steps."
    SPEND_CAP = "spend_cap", "It reached the cap on what one run may spend."
    DAILY_CAP = "daily_cap", "The day's budget for the model is spent."
    LOOP = "loop", "It made the same call three times."
    FAILED_CHECK = "failed_check", "Its answer failed the checks twice."
    REFUSED = "refused", "The model refused."
    TOO_LONG = "too_long", "The conversation outgrew the model's context."
    UNAVAILABLE = "model_unavailable", "The model could not be reached."
    REJECTED = "request_rejected", "The model's service rejected the request."
    CRASHED = "crashed", "It broke off again and again."
    MOOT = "moot", "It is no longer needed, or no longer allowed."


class Run(QuickModel):
    """One model agent's work on one case. Change one only through `runtime.runs`."""

    agent = models.CharField(max_length=100)
    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="runs")
    asker = models.ForeignKey(User, models.PROTECT, null=True, db_index=False, related_name="+")
    # A person's question, or the part that a lead handed over.
    task = models.TextField(blank=True)
    # Only its asker reads it, so it may use all of that person's rights.
    is_private = models.BooleanField(default=False)
    # Part of an evaluation: it sees no later verdict, and nothing follows from its answer.
    is_trial = models.BooleanField(default=False)

    # A specialist's run: the first run above it, the nearest, and that one's call.
    root = models.ForeignKey("self", models.PROTECT, related_name="helpers", **SELDOM)
    parent = models.ForeignKey("self", models.PROTECT, related_name="children", **SELDOM)
    call_id = models.CharField(max_length=200, blank=True)
    most_helpers = models.PositiveSmallIntegerField(default=0)

    model = models.CharField(max_length=100)
    instructions = models.TextField()
    # The tools as they were last described to it, and those that it picked from the registry.
    tools_json = models.TextField(default="[]")
    picked = models.JSONField(default=list)

    state = models.CharField(max_length=10, choices=RunState, default=RunState.WORKING)
    priority = models.SmallIntegerField()
    # When a worker should next take it. While one has it, when that worker is taken for dead.
    due_at = models.DateTimeField(null=True)
    # Rises each time that it is taken, so that a worker which was given up on can write nothing.
    lease = models.PositiveIntegerField(default=0)
    # The times that it was taken since its last step.
    attempts = models.PositiveSmallIntegerField(default=0)
    steps_left = models.PositiveSmallIntegerField()
    was_hinted = models.BooleanField(default=False)
    proposal = models.ForeignKey(Proposal, models.PROTECT, related_name="runs", **SELDOM)
    revisions = models.PositiveSmallIntegerField(default=0)

    started_at = models.DateTimeField()
    answered_at = models.DateTimeField(null=True)
    model_calls = models.PositiveSmallIntegerField(default=0)
    tokens = models.BigIntegerField(default=0)
    # Null where its model has no price.
    cost = models.FloatField(null=True)

    status = models.CharField(max_length=10, choices=Status, blank=True)
    reason = models.CharField(max_length=40, choices=Ending, blank=True)
    summary = models.TextField(blank=True)
    # What people can later agree with or not: a class, or a queue's name.
    advice = models.CharField(max_length=100, blank=True)
    answer_json = models.TextField(default="null")
    # What its agent keeps about the case as the run saw it, and the runtime about its tools.
    memo = models.JSONField(default=dict)
    # Names the model and its instructions. A record is earned under one name.
    edition = models.CharField(max_length=150)

    class Meta:
        indexes = [
            models.Index(fields=["due_at"], condition=Q(due_at__isnull=False), name="run_due"),
            # With the ended ones in it, SQLite would read the whole table in its stead.
            models.Index(fields=["case"], condition=~Q(state="ended"), name="run_under_way"),
            models.Index(fields=["queue", "edition", "id"], name="run_edition"),
            # By its last columns, the newest of a kind are found without reading a run.
            models.Index(
                fields=["queue", "id", "is_trial", "is_private", "asker", "parent"],
                name="run_queue",
            ),
            *(
                models.Index(
                    fields=[key], condition=Q((f"{key}__isnull", False)), name=f"run_{key}"
                )
                for key in ("root", "parent", "proposal")
            ),
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"

    @cached_property
    def answer(self) -> Any:
        return json.loads(self.answer_json)

    @property
    def is_working(self) -> bool:
        return self.state == RunState.WORKING

    @property
    def top_id(self) -> int:
        return self.root_id or self.pk

    @property
    def trace_id(self) -> str:
        return tracing.trace_id(*(("case", self.case_id) if self.case_id else ("run", self.top_id)))

    def team(self) -> models.QuerySet[Run]:
        return team_under(self.top_id)


def under_way() -> models.QuerySet[Run]:
    return Run.objects.exclude(state=RunState.ENDED.value)


def team_under(top_id: int) -> models.QuerySet[Run]:
    """The first run, and every specialist's under it."""
    return Run.objects.filter(Q(pk=top_id) | Q(root=top_id))


class Kind(models.TextChoices):
    # Our own words to the model.
    TOLD = "told"
    MODEL = "model"
    # What a tool found. Only these can be cited.
    RESULT = "result"
    # Any other answer to a call: an error, a receipt, or another agent's words.
    REPLY = "reply"


class Step(QuickModel):
    """Written once. A run's conversation is rebuilt from these, so none is ever repeated."""

    run = models.ForeignKey(Run, models.PROTECT, related_name="steps")
    at = models.DateTimeField()
    kind = models.CharField(max_length=10, choices=Kind)
    # JSON in ASCII: the model's blocks, or what it is sent.
    content_json = models.TextField()
    # For a model's turn, that it was discarded.
    is_error = models.BooleanField(default=False)
    milliseconds = models.PositiveIntegerField(default=0)

    # With no `call_id`, the run was given this result unasked.
    call_id = models.CharField(max_length=200, blank=True)
    tool = models.CharField(max_length=200, blank=True)
    arguments_json = models.TextField(default="{}")

    stop_reason = models.CharField(max_length=60, blank=True)
    usage = models.JSONField(default=dict)
    cost = models.FloatField(null=True)

    class Meta:
        ordering = ["pk"]

    @cached_property
    def content(self) -> Any:
        return json.loads(self.content_json)

    @property
    def label(self) -> str:
        return f"R{self.pk}"


class Spend(models.Model):
    day = models.DateField()
    queue = models.ForeignKey(Queue, models.PROTECT, db_index=False, related_name="+")
    tokens = models.BigIntegerField()
    cost = models.FloatField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["day", "queue"], name="one_spend")]

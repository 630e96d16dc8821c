"""Cases, and what finds and counts them."""

from typing import Any

from django.db import models
from django.db.models import Q

from accounts.models import User
from common import tracing
from common.indexes import CoveringOnSqlite
from common.quick import QuickModel
from common.text import ERASED
from triage import signatures
from triage.models.desk import Queue, Source
from triage.vocabulary import (
    EARNED,
    Change,
    Criticality,
    Entity,
    Guard,
    ReasonCode,
    Severity,
    State,
    Verdict,
    priority_of,
)

# For keys that are written with each alert or case. What they point at is never deleted, and
# PostgreSQL's check would lock that row and cost as much as the insert.
UNCHECKED: dict[str, Any] = {"db_index": False, "db_constraint": False}
# It had closed automatically, and a person has opened it again.
IS_TAKEN_BACK = Q(closed_at__isnull=True, sampled_closer__gt="")
# Misses are counted from an index of these alone.
MISSES_BY = "queue started_at verdict closings sampled_on sampled_closer audit_chance".split()
# Its closer had to earn the right. SQLite would not match an IN to an index's condition.
IS_EARNED = Q(*(("reason_code", code.value) for code in EARNED), _connector=Q.OR)
# Enough of a case to name it on another's page.
IN_A_LINE = (
    "title source entities severity alert_count state verdict closer first_seen last_seen version "
    "claimed_by"
).split()


class Case(QuickModel):
    """Change a case only while holding `triage.lifecycle.changing_cases()`."""

    queue = models.ForeignKey(Queue, models.PROTECT, related_name="cases", **UNCHECKED)
    # A request has no source, and no alerts.
    source = models.ForeignKey(Source, models.PROTECT, null=True, related_name="cases", **UNCHECKED)
    # Hashes of (queue, signature) and of (queue, signature, first entity).
    pattern = models.CharField(max_length=32)
    key = models.CharField(max_length=32)
    signature_version = models.PositiveSmallIntegerField(default=signatures.VERSION)
    title = models.TextField()
    # What the signature masks in its alerts' titles, with null where they differ.
    title_values = models.JSONField(default=list)
    entities = models.JSONField(default=list)
    search_text = models.TextField()

    severity = models.SmallIntegerField(choices=Severity)
    criticality = models.SmallIntegerField(choices=Criticality, default=Criticality.MEDIUM)
    priority = models.SmallIntegerField(default=0)
    alert_count = models.PositiveIntegerField(default=0)
    # Event times. `resolved_at` is the latest time at which a source said "resolved".
    first_seen = models.DateTimeField()
    last_seen = models.DateTimeField()
    resolved_at = models.DateTimeField(null=True)
    # Its source says "firing" and "resolved", so it fires until the source says otherwise.
    has_state = models.BooleanField(default=False)
    # Seconds since its signature was last seen.
    silence = models.FloatField(null=True)

    state = models.CharField(max_length=10, choices=State, default=State.NEW)
    # Rises with every change, so that a page can say what its reader saw.
    version = models.PositiveIntegerField(default=0)
    started_at = models.DateTimeField()
    # When it last came before people. Empty while it is closed.
    queued_at = models.DateTimeField(null=True)

    # Set while the agents owe the case a judgement. `memo` is what they keep between two.
    due_at = models.DateTimeField(null=True)
    judged_version = models.PositiveIntegerField(default=0)
    memo = models.JSONField(default=dict)
    # The last judgement holds until this many alerts, or this time, unless the case worsens.
    rejudge_at_count = models.PositiveIntegerField(default=0)
    rejudge_at = models.DateTimeField(null=True)
    # A close also holds only for this era of its queue.
    era = models.IntegerField(default=0)
    # A learned closer would have closed it, had learned closing been on.
    advised = models.BooleanField(default=False)
    # The flags of `Change`.
    changes = models.PositiveSmallIntegerField(default=0)
    guard = models.CharField(max_length=30, choices=Guard, blank=True)
    # Other guards are worked out afresh at each judgement. This one holds for good.
    is_near_a_miss = models.BooleanField(default=False)

    claimed_by = models.ForeignKey(
        User, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    # Empty on a claim that lasts: a real case's, an assignment, or one that guards a proposal.
    claimed_until = models.DateTimeField(null=True)
    snoozed_until = models.DateTimeField(null=True)
    # While `awaits_response`, missing this time makes it late, and supervisors are told.
    respond_by = models.DateTimeField()
    awaits_response = models.BooleanField(default=True)
    is_late = models.BooleanField(default=False)
    # The first of those three times that still applies.
    wake_at = models.DateTimeField(null=True)
    # A merged case keeps its alerts and goes on growing, but is answered through its lead.
    lead = models.ForeignKey(
        "self", models.PROTECT, null=True, db_index=False, related_name="members"
    )
    member_count = models.PositiveIntegerField(default=0)
    # The highest among them, so that an urgent case cannot hide behind its lead.
    members_priority = models.SmallIntegerField(default=0)
    # The row of `Figure` that counts it.
    counted_as = models.CharField(max_length=60, blank=True)
    claimed_version = models.PositiveIntegerField(default=0)
    verdict = models.CharField(max_length=10, choices=Verdict, blank=True)
    verdict_by = models.ForeignKey(
        User, models.PROTECT, null=True, db_index=False, related_name="+"
    )
    verdict_at = models.DateTimeField(null=True)
    # The version made by a person's latest answer. An answer to an older one is refused.
    answered_version = models.PositiveIntegerField(default=0)

    closed_at = models.DateTimeField(null=True)
    # Who closed it with no person, as "rule:NAME", "pattern:SIGNATURE", "model:NAME" or
    # "source:NAME".
    closer = models.CharField(max_length=150, blank=True)
    reason_code = models.CharField(max_length=30, choices=ReasonCode, blank=True)
    reason = models.TextField(blank=True)

    # Its place among the automatic closes that audits sample. A person's answer leaves it there.
    sampled_closer = models.CharField(max_length=150, blank=True)
    sampled_on = models.DateField(null=True)
    audit_chance = models.FloatField(default=0)
    closings = models.PositiveIntegerField(default=0)

    # Not a column: the counts that its batch has just written, so that no agent reads them back.
    tallies: dict[str, Any] | None = None

    class Meta:
        indexes = [
            models.Index(
                fields=["rejudge_at"], condition=Q(rejudge_at__isnull=False), name="case_rejudge"
            ),
            models.Index(
                fields=["pattern", "id"],
                condition=Q(closed_at__isnull=True),
                name="case_waiting_like",
            ),
            models.Index(
                fields=["queue"], condition=Q(guard="audits_unanswered"), name="case_paused"
            ),
            models.Index(
                fields=["queue", "last_seen"], condition=Q(verdict="real"), name="case_real"
            ),
            models.Index(fields=MISSES_BY, condition=Q(verdict="real"), name="case_real_began"),
            models.Index(fields=["queue", "id"], condition=Q(advised=True), name="case_advised"),
            models.Index(
                fields=["-priority", "id"], condition=Q(changes__gt=0), name="case_changed"
            ),
            models.Index(fields=["key", "last_seen"], name="case_key"),
            models.Index(fields=["state", "id"], name="case_state"),
            models.Index(fields=["queue", "state", "id"], name="case_state_in_queue"),
            models.Index(fields=["severity", "source"], name="case_kind"),
            # By its last column, a list of open cases passes over the closed ones unread.
            models.Index(fields=["queue", "started_at", "id", "closed_at"], name="case_started"),
            models.Index(fields=["wake_at"], condition=Q(wake_at__isnull=False), name="case_wake"),
            models.Index(fields=["lead"], condition=Q(lead__isnull=False), name="case_members"),
            models.Index(
                fields=["queue", "snoozed_until"],
                condition=Q(snoozed_until__isnull=False),
                name="case_snoozed",
            ),
            models.Index(
                fields=["queue", "-priority", "respond_by", "id"],
                condition=Q(is_late=True),
                name="case_late",
            ),
            models.Index(
                fields=["queue"],
                condition=Q(member_count__gt=0, closed_at__isnull=True),
                name="case_leads",
            ),
            models.Index(
                fields=["state", "due_at"], condition=Q(due_at__isnull=False), name="case_due"
            ),
            models.Index(
                fields=["queue", "-priority", "respond_by", "id"],
                condition=Q(closed_at__isnull=True, lead__isnull=True, snoozed_until__isnull=True),
                name="case_waiting",
            ),
            models.Index(
                fields=["queue", "closed_at", "id"],
                condition=Q(closer__gt=""),
                name="case_auto_closed",
            ),
            models.Index(
                fields=["severity", "source"], condition=Q(closer__gt=""), name="case_auto_kind"
            ),
            models.Index(fields=["queue", "closed_at"], condition=IS_EARNED, name="case_earned"),
            # While it is closed, that is its `closer`. Led by that, this would tempt planners.
            models.Index(
                fields=["sampled_closer", "queue", "last_seen"],
                condition=Q(closer__gt=""),
                name="case_auto_closer",
            ),
            models.Index(fields=["id"], condition=IS_TAKEN_BACK, name="case_taken_back"),
            CoveringOnSqlite(
                fields=["queue", "closed_at", "id", "search_text"],
                condition=Q(closed_at__isnull=False, closer=""),
                name="case_closed_by_person",
            ),
            models.Index(
                fields=["queue", "queued_at"],
                condition=Q(queued_at__isnull=False),
                name="case_queued",
            ),
            models.Index(
                fields=["claimed_by", "queue", "-priority", "respond_by", "id"],
                condition=Q(claimed_by__isnull=False),
                name="case_claimed",
            ),
            models.Index(
                fields=["pattern", "verdict_at", "id", "verdict"],
                condition=Q(verdict_at__isnull=False),
                name="case_verdicts",
            ),
            models.Index(
                fields=["key", "verdict_at", "id", "verdict"],
                condition=Q(verdict_at__isnull=False),
                name="case_verdicts_here",
            ),
            models.Index(
                fields=["counted_as"], condition=Q(verdict_at__isnull=False), name="case_counted"
            ),
            models.Index(
                fields=["closed_at"],
                condition=Q(closed_at__isnull=False) & ~Q(reason=ERASED),
                name="case_unerased",
            ),
        ]

    def __str__(self) -> str:
        return f"Case {self.pk}"

    @property
    def entity_list(self) -> list[Entity]:
        return [Entity(*pair) for pair in self.entities]

    @property
    def entity(self) -> str:
        return self.entities[0][1] if self.entities else ""

    @property
    def is_request(self) -> bool:
        return self.source_id is None

    @property
    def is_closed(self) -> bool:
        return self.state == State.CLOSED

    @property
    def is_auto_closed(self) -> bool:
        return self.is_closed and bool(self.closer)

    @property
    def is_closed_by_person(self) -> bool:
        return self.is_closed and not self.closer

    @property
    def trace_id(self) -> str:
        return tracing.trace_id("case", self.pk)

    def note(self, change: Change) -> None:
        self.changes |= change.value

    @property
    def is_merged(self) -> bool:
        return bool(self.lead_id or self.member_count)

    def derive(self) -> None:
        """Work out the columns that follow from the others."""
        respond_by = self.respond_by if self.awaits_response else None
        times = (respond_by, self.claimed_until, self.snoozed_until)
        self.wake_at = None if self.is_closed else min(filter(None, times), default=None)
        self.priority = max(priority_of(self.severity, self.criticality), self.members_priority)


class Sighting(models.Model):
    """A case had an alert on an entity during an hour, counted from 1970."""

    case = models.ForeignKey(Case, models.CASCADE, related_name="sightings", **UNCHECKED)
    queue = models.ForeignKey(Queue, models.PROTECT, related_name="+", **UNCHECKED)
    entity = models.TextField()
    hour = models.IntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["entity", "queue", "hour", "case"], name="sighting_once"
            )
        ]
        indexes = [models.Index(fields=["case"], name="sighting_case")]


class MoreText(models.Model):
    """Words of a case's alerts for which its `search_text` had no room."""

    case = models.ForeignKey(Case, models.CASCADE, db_index=False, related_name="+")
    digest = models.CharField(max_length=32)
    search_text = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["case", "digest"], name="text_once")]


class Tally(models.Model):
    """How often a case's `pattern` or `key` has been seen."""

    key = models.CharField(primary_key=True, max_length=32)
    cases = models.BigIntegerField()
    alerts = models.BigIntegerField()
    since = models.DateTimeField()
    last = models.DateTimeField()
    entities = models.BigIntegerField()

from enum import IntFlag, auto
from typing import NamedTuple

from django.db import models

# A case lists all of its entities, for the gate and for people, so it holds only so many.
ENTITIES_PER_CASE = 100


class Severity(models.IntegerChoices):
    INFO = 0, "info"
    LOW = 1, "low"
    MEDIUM = 2, "medium"
    HIGH = 3, "high"
    CRITICAL = 4, "critical"


class Criticality(models.IntegerChoices):
    LOW = 1, "low"
    MEDIUM = 2, "medium"
    HIGH = 3, "high"
    CRITICAL = 4, "critical"


def priority_of(severity: int, criticality: int) -> int:
    # Severity weighs a little more: it is about this event, and criticality about any.
    return 3 * severity + 2 * criticality


class State(models.TextChoices):
    NEW = "new"
    OPEN = "open"
    CLOSED = "closed"


class Verdict(models.TextChoices):
    NOISE = "noise"
    REAL = "real"
    EXPECTED = "expected"


class ReasonCode(models.TextChoices):
    """Why a case is closed, for a query to count."""

    RULE = "rule"
    LEARNED = "learned"
    MODEL = "model"
    SOURCE_RESOLVED = "source_resolved"
    VERDICT = "verdict"
    PERSON_RESOLVED = "person_resolved"


# These close only on their record, and only where learned closing is on.
EARNED = (ReasonCode.LEARNED, ReasonCode.MODEL)


class Change(IntFlag):
    """What has happened to an open case, of which the investigator has yet to hear."""

    QUEUED = auto()
    REOPENED = auto()
    WORSENED = auto()
    CLAIMED = auto()
    REAL = auto()


class Guard(models.TextChoices):
    """Why the gate refused to close a case."""

    REAL = "real", "A person called this case real."
    CLAIMED = "claimed", "A person is working on this case."
    MERGED = "merged", "A person merged this case with others."
    INTRUSION = "intrusion", "A merged case on one of its entities is real, and not yet resolved."
    INCOMPLETE = "incomplete", "An agent failed or gave a partial answer."
    LATE = "late", "The agents did not answer in time."
    CONTRADICTED = "contradicted", "The last verdict on this alert here was real."
    CRITICAL_ASSET = "critical_asset", "On a critical asset, only a rule that names it may close."
    FLAPPING = "flapping", "The alert keeps firing again after it resolves."
    RULE_OVERDUE = "rule_overdue", "The rule is past its review date."
    WINDOW_ENDED = "window_ended", "The maintenance window has ended, and this still fires."
    STOPPED = "stopped", "A supervisor has stopped all automatic closing in this queue."
    SUSPENDED = "suspended", "What would close it is suspended after a miss."
    NEAR_MISS = "near_miss", "What closed it has missed a real case nearby."
    # For learned closers only.
    NEW_ENTITY = "new_entity", "Nobody has called this noise on this entity."
    NEW_VALUE = "new_value", "Its title has a number that nobody has called noise."
    NEW_WORDING = "new_wording", "Its alerts have words that no alert called noise had."
    NO_RECORD = "no_record", "People have not yet agreed with the model often enough."
    WORSE = "worse", "It is more severe than any that was called noise."
    BURST = "burst", "It has far more alerts than those that were called noise."
    SILENCE = "silence", "It breaks a silence, at an hour when it does not usually come."
    LASTING = "lasting", "It has fired for longer than those that were called noise."
    NEAR_REAL = "near_real", "Something real happened nearby."
    UNPROVEN = "unproven", "There are too few verdicts for a case that matters this much."
    AUDITS_UNANSWERED = "audits_unanswered", "Learned closing is paused until audits are answered."
    ADVISING = "advising", "It would have closed, but learned closing is off in this queue."


class Entity(NamedTuple):
    """Something an alert is about, such as ("host", "db-01")."""

    kind: str
    value: str

    @property
    def key(self) -> str:
        return self.value.casefold()

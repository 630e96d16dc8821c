import json

from django.db import models
from django.db.models.lookups import Exact

from common.quick import QuickModel
from trail import hashing
from trail.events import Event


class Kind(models.Func):
    """Enough of an event's name to tell its subject. An index needs the numbers spelled out."""

    template = "SUBSTR(%(expressions)s, 1, 4)"
    output_field = models.TextField()


# Nearly all entries are of cases, so only the others need an index.
OF_A_CASE = models.Q(Exact(Kind("event"), "case"))


def of_kind(kind: str) -> models.Q:
    """`kind` is what comes before the dot in the names of events."""
    return OF_A_CASE if kind == "case" else ~OF_A_CASE & models.Q(Exact(Kind("event"), kind[:4]))


class Entry(QuickModel):
    """One line of the trail. Ids are plain numbers, so no other table's change can touch it."""

    at = models.DateTimeField()
    event = models.CharField(max_length=40)
    actor_id = models.BigIntegerField(null=True)
    queue_id = models.BigIntegerField(null=True)
    case_id = models.BigIntegerField(null=True)
    proposal_id = models.BigIntegerField(null=True)
    # JSON kept as text: PostgreSQL's jsonb respells values, which would change the hash.
    data = models.TextField()
    note_hash = models.CharField(max_length=64)

    class Meta:
        indexes = [
            models.Index(fields=["queue_id", "id"], name="entry_queue"),
            models.Index(fields=["case_id", "id"], name="entry_case"),
            models.Index(fields=["event"], name="entry_event"),
            models.Index(Kind("event"), "id", condition=~OF_A_CASE, name="entry_kind"),
            # By its last columns, a list passes over what awaits an audit without reading it.
            models.Index(
                *(Kind("event"), "queue_id", "id", "case_id", "event"),
                condition=~OF_A_CASE,
                name="entry_kind_in_queue",
            ),
            models.Index(
                fields=["queue_id", "event", "at"],
                condition=models.Q(actor_id__isnull=False),
                name="entry_by_people",
            ),
            models.Index(
                fields=["event", "queue_id", "data", "at"],
                condition=models.Q(event="case.verdict"),
                name="entry_verdicts",
            ),
            models.Index(
                fields=["actor_id", "id"],
                condition=models.Q(actor_id__isnull=False),
                name="entry_actor",
            ),
            models.Index(
                fields=["actor_id", "queue_id", "id"],
                condition=models.Q(actor_id__isnull=False),
                name="entry_actor_in_queue",
            ),
            models.Index(
                fields=["proposal_id", "id"],
                condition=models.Q(proposal_id__isnull=False),
                name="entry_proposal",
            ),
        ]

    @property
    def sentence(self) -> str:
        return Event(self.event).label.format_map(json.loads(self.data))

    def digest(self) -> str:
        subjects = [self.actor_id, self.queue_id, self.case_id, self.proposal_id]
        at = hashing.moment(self.at)
        return hashing.of_entry([self.pk, at, self.event, *subjects, self.data, self.note_hash])


class Note(models.Model):
    """An entry's free text. It may be personal, so the chain holds only its salted hash."""

    entry = models.OneToOneField(Entry, models.DO_NOTHING, primary_key=True, db_constraint=False)
    salt = models.CharField(max_length=32)
    text = models.TextField()

    def digest(self) -> str:
        return hashing.of_note(self.salt, self.text)


class Unsealed(models.Model):
    """An entry that waits for the sealer, with its digest as it was written."""

    entry = models.OneToOneField(Entry, models.DO_NOTHING, primary_key=True, db_constraint=False)
    digest = models.CharField(max_length=64)


class News(models.Model):
    """The outbox: an entry of which nobody has been told yet."""

    entry = models.OneToOneField(Entry, models.DO_NOTHING, primary_key=True, db_constraint=False)


class Seal(models.Model):
    position = models.BigIntegerField(primary_key=True)
    entry = models.OneToOneField(Entry, models.DO_NOTHING, db_constraint=False)
    hash = models.CharField(max_length=64)


class Checkpoint(models.Model):
    """The signed end of the chain. The newest moves on with it, and the others stay behind."""

    number = models.BigIntegerField(primary_key=True)
    position = models.BigIntegerField()
    hash = models.CharField(max_length=64)
    # As it was signed.
    at = models.CharField(max_length=32)
    key = models.CharField(max_length=64)
    signature = models.CharField(max_length=128)

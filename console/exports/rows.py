"""The tables of cases and of the trail."""

import json
from collections.abc import Iterator

from django.db.models import QuerySet

from accounts.models import User
from console import timeline
from console.exports.tables import Row, Table, in_batches
from trail import proof
from trail.models import Entry
from triage import audits
from triage.api import describe
from triage.models import Case, Queue

CASE_COLUMNS = """id kind queue source title state severity criticality entities alert_count
first_seen last_seen started_at closed_at claimed_by verdict verdict_by verdict_at closer
reason_code reason guard""".split()
ENTRY_COLUMNS = "id at actor event what why queue case proposal data digest position seal".split()
WITHHELD = dict.fromkeys(["closer", "reason_code", "guard"]) | {"reason": audits.WITHHELD}


def of_cases(cases: QuerySet[Case], viewer: User | None) -> Table:
    """`cases` must be ones that `viewer` may see. With no viewer, nothing is withheld."""

    def rows(batch: list[Case]) -> list[Row]:
        # Read after the batch, so that no case in it can have been drawn since.
        blind = set(audits.owed_by(viewer).values_list("case", flat=True)) if viewer else set()
        return [_case(case) | (WITHHELD if case.pk in blind else {}) for case in batch]

    joined = cases.prefetch_related("queue", "source", "claimed_by", "verdict_by")
    return Table(CASE_COLUMNS, in_batches(joined, rows))


def of_entries(entries: QuerySet[Entry]) -> Table:
    return Table(ENTRY_COLUMNS, in_batches(entries.select_related("note", "seal"), _entries))


def as_proof() -> Iterator[bytes]:
    """The whole trail, for `trail verify` to check elsewhere."""
    return proof.export(
        actors={str(pk): name for pk, name in User.objects.values_list("pk", "username")},
        queues={str(pk): name for pk, name in Queue.objects.values_list("pk", "name")},
    )


def _case(case: Case) -> Row:
    return describe(case) | {
        "source": case.source and case.source.name,
        "started_at": case.started_at,
        "closed_at": case.closed_at,
        "claimed_by": case.claimed_by and case.claimed_by.username,
        "verdict_by": case.verdict_by and case.verdict_by.username,
        "verdict_at": case.verdict_at,
    }


def _entries(batch: list[Entry]) -> list[Row]:
    queues: dict[int | None, str] = dict(Queue.objects.values_list("pk", "name"))
    rows = []
    for line in timeline.lines(batch):
        entry, seal = line.entry, getattr(line.entry, "seal", None)
        rows.append(
            {
                "id": entry.pk,
                "at": entry.at,
                "actor": line.actor and line.actor.username,
                "event": entry.event,
                "what": entry.sentence,
                "why": line.why,
                "queue": queues.get(entry.queue_id),
                "case": entry.case_id,
                "proposal": entry.proposal_id,
                "data": json.loads(entry.data),
                "digest": entry.digest(),
                "position": seal and seal.position,
                "seal": seal and seal.hash,
            }
        )
    return rows

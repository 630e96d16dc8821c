"""After a change to signatures, moves all that is known about each title to its new one."""

from django.db.models import QuerySet

from common import bulk
from triage import lifecycle, reviews, signatures, tallies
from triage.models import Case, Lesson, Standing, Tally

BATCH = 2_000
KEYS = ["pattern", "key", "title_values", "signature_version"]


def catch_up() -> None:
    """It changes all or nothing, so the oldest row tells whether anything is left to do."""
    cases = Case.objects.filter(source__isnull=False).order_by("pk")
    oldest = [
        rows.values_list("signature_version", flat=True).first()
        for rows in (cases, Lesson.objects.order_by("pk"))
    ]
    if set(oldest) <= {None, signatures.VERSION}:
        return
    with lifecycle.changing_cases():
        # The review of a miss names its case by the old key.
        reviews.catch_up_on_closed()
        Tally.objects.all().delete()
        _rekey(Lesson.objects.order_by("pk"))
        _rekey(cases)
        for standing in Standing.objects.filter(
            closer__startswith="pattern:", missed__isnull=False
        ):
            _rename(standing)


def _rekey(rows: QuerySet[Case] | QuerySet[Lesson]) -> None:
    after = 0
    while batch := list[Case | Lesson](rows.filter(pk__gt=after)[:BATCH]):
        after = batch[-1].pk
        for row in batch:
            row.pattern, row.key = signatures.keys(row.queue_id, row.title, row.entity)
            row.title_values = signatures.values(row.title)
            row.signature_version = signatures.VERSION
        bulk.save(batch, KEYS)
        tallies.add([seen for row in batch if (seen := _as_new(row))])


def _as_new(row: Case | Lesson) -> tuple[Case, int] | None:
    if isinstance(row, Case):
        row.pk = None
        return row, row.alert_count
    if row.case_id:
        return None
    seen = Case(pattern=row.pattern, key=row.key, first_seen=row.began_at, last_seen=row.began_at)
    return seen, round(row.alerts_an_hour)


def _rename(standing: Standing) -> None:
    """A suspension follows the case that was missed."""
    if standing.missed and standing.suspended_at:
        name = signatures.closer_name(standing.missed.title)
        Standing.objects.filter(queue=standing.queue_id, closer=name).exclude(
            pk=standing.pk
        ).delete()
        standing.closer = name
        standing.save()

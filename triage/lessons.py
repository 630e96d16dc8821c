"""Keeps what verdicts teach. `expected` teaches nothing."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from django.db.models import QuerySet

from common import bulk
from common.prepared import replanned
from triage.models import Case, Lesson
from triage.vocabulary import Verdict

# Verdicts that one person gives on one signature in such quick succession are one judgement,
# whether they came from a bulk close, a script or a held key.
ONE_OCCASION = timedelta(seconds=60)
# Alerts that are spread over this long are a stream, and say how many an hour would bring.
STREAM_SECONDS = 600


def of(case: Case, *, is_real: bool, at: datetime) -> Lesson:
    seconds = (case.last_seen - case.first_seen).total_seconds()
    return Lesson(
        queue_id=case.queue_id,
        title=case.title,
        title_values=case.title_values,
        entity=case.entity,
        pattern=case.pattern,
        key=case.key,
        is_real=is_real,
        at=at,
        began_at=case.first_seen,
        severity=case.severity,
        alerts_an_hour=_alerts_an_hour(case.alert_count, seconds),
        seconds=seconds,
    )


def _alerts_an_hour(alerts: int, seconds: float) -> float:
    """A stream that a quick verdict cut short would have gone on. A clump would not."""
    is_stream = alerts > 2 and seconds >= STREAM_SECONDS
    whole = alerts / max(1.0, seconds / 3600)
    return max(whole, (alerts - 1) * 3600 / seconds) if is_stream else whole


def learn(cases: Sequence[Case]) -> None:
    """Make each case's lesson agree with its verdict as it now stands."""
    if earlier := _taught_by([case.pk for case in cases]):
        Lesson.objects.filter(pk__among=earlier).delete()
    learned = []
    for case in cases:
        if case.verdict in (Verdict.NOISE, Verdict.REAL) and case.verdict_at:
            lesson = of(case, is_real=case.verdict == Verdict.REAL, at=case.verdict_at)
            lesson.case_id, lesson.by_id = case.pk, case.verdict_by_id
            learned.append(lesson)
    bulk.number(learned)
    bulk.create(learned)


@replanned
def _taught_by(case_ids: Collection[int]) -> QuerySet[Lesson, int]:
    return Lesson.objects.filter(case__among=case_ids).values_list("pk", flat=True)


def occasions(verdicts: Iterable[tuple[datetime, int | None]]) -> list[datetime]:
    """Of verdicts given as (time, author) in order of time, the times of those that count."""
    counted: list[datetime] = []
    last: dict[int | None, datetime] = {}
    for at, author in verdicts:
        if author not in last or at - last[author] >= ONE_OCCASION:
            counted.append(at)
        last[author] = at
    return counted

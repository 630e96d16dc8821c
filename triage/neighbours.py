"""What counts as near a real case. It keeps new cases open, and reopens those already closed."""

import json
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db.models import Max, Q, QuerySet

from common.prepared import replanned
from triage.models import Case, Sighting
from triage.models.cases import IS_EARNED
from triage.placing import hour_of
from triage.vocabulary import Verdict

# An attack's first alert is seldom its first act, and its next step follows within about an hour.
BEFORE = timedelta(minutes=15)
AFTER = timedelta(minutes=75)
# On other entities the link is weaker, and each step that is seen starts the time again.
AFTER_ELSEWHERE = timedelta(minutes=45)
# One activity trips several detectors with like names, and a slow one does so hours apart.
AFTER_FOR_A_LIKE_TITLE = timedelta(hours=12)
# What was already real on the same entity within a day is going on, and no news for its neighbours.
STILL_GOING_ON = timedelta(days=1)
# What a closer closed within this time of its miss, on any entity, is reopened.
NEAR_A_MISS = timedelta(hours=1)


class Real(NamedTuple):
    id: int
    queue_id: int
    title: str
    entities: frozenset[str]
    first_seen: datetime
    last_seen: datetime
    is_unresolved: bool
    is_news: bool

    def casts_doubt_on(self, case: Case, *, is_routine: bool) -> bool:
        """What comes all the time anyway is suspect only on the real case's own entities."""
        if case.pk == self.id or case.last_seen < self.first_seen - BEFORE:
            return False
        after = case.first_seen - self.last_seen
        if self.entities.isdisjoint(entity.key for entity in case.entity_list):
            return self.is_news and not is_routine and after <= AFTER_ELSEWHERE
        if self.is_news and (after <= AFTER or self.is_unresolved):
            return True
        return not is_routine and after <= AFTER_FOR_A_LIKE_TITLE and _alike(self.title, case.title)


def reals_near(cases: Sequence[Case]) -> dict[int, list[Real]]:
    """By queue, the real cases that could be near any of `cases`."""
    earliest = min(case.first_seen for case in cases) - AFTER_FOR_A_LIKE_TITLE - STILL_GOING_ON
    rows = _real_since({case.queue_id for case in cases}, earliest)
    reals = defaultdict(list)
    ended: dict[str, datetime] = {}
    for first, pk, queue_id, key, title, entities, last, state in sorted(rows):
        is_news = key not in ended or first - ended[key] > STILL_GOING_ON
        ended[key] = last
        keys = frozenset(value.casefold() for _, value in entities)
        reals[queue_id].append(
            Real(pk, queue_id, title, keys, first, last, state != "closed", is_news)
        )
    return reals


@replanned
def _real_since(queue_ids: Collection[int], moment: datetime) -> QuerySet[Case, Any]:
    recent = Q(last_seen__gte=moment) | Q(closed_at=None)
    reals = Case.objects.filter(recent, queue__among=queue_ids, verdict=Verdict.REAL.value)
    return reals.values_list(*"first_seen pk queue key title entities last_seen state".split())


def learned_closes_near(real: Case) -> QuerySet[Case]:
    """All on which `real` could cast doubt. Judging them again finds those on which it does."""
    on_its_entities = Sighting.objects.filter(
        entity__in=[entity.key for entity in real.entity_list],
        queue=real.queue_id,
        hour__gte=hour_of(real.first_seen - BEFORE),
        hour__lte=hour_of(real.last_seen + AFTER_FOR_A_LIKE_TITLE),
    )
    since = real.first_seen - BEFORE
    return _auto_closed_since(real.queue_id, since).filter(
        Q(first_seen__lte=real.last_seen + AFTER) | Q(pk__in=on_its_entities.values("case")),
        IS_EARNED,
        # A case's last alert comes within the hour in which it closed, or a time zone later.
        closed_at__gte=since - timedelta(hours=15),
    )


def around_miss(missed: Case) -> str:
    """As things stand now: the case may yet be split, and its closer be let close again."""
    since, until = missed.first_seen - NEAR_A_MISS, missed.last_seen + NEAR_A_MISS
    newest_id = Case.objects.aggregate(id=Max("pk"))["id"]
    bounds = [since.isoformat(), until.isoformat(), newest_id]
    return json.dumps([missed.queue_id, missed.sampled_closer, missed.key, *bounds])


def closed_near_miss(around: str) -> QuerySet[Case]:
    """What must be reopened, whatever the agents say."""
    return _near_miss(*_bounds(around))


def those_near_miss(around: str, case_ids: Collection[int]) -> list[int]:
    return _among_near_miss(case_ids, *_bounds(around))


def _bounds(around: str) -> tuple[int, str, str, datetime, datetime, int]:
    queue_id, closer, key, *times, newest_id = json.loads(around)
    since, until = map(datetime.fromisoformat, times)
    return queue_id, closer, key, since, until, newest_id


def _near_miss(
    queue_id: int, closer: str, key: str, since: datetime, until: datetime, newest_id: int
) -> QuerySet[Case]:
    near = Q(first_seen__lte=until) | Q(key=key)
    return _auto_closed_since(queue_id, since).filter(
        near, sampled_closer=closer, pk__lte=newest_id
    )


@replanned
def _among_near_miss(
    ids: Collection[int],
    queue_id: int,
    closer: str,
    key: str,
    since: datetime,
    until: datetime,
    newest_id: int,
) -> QuerySet[Case, int]:
    near = _near_miss(queue_id, closer, key, since, until, newest_id)
    return near.filter(pk__among=ids).values_list("pk", flat=True)


def _auto_closed_since(queue_id: int, moment: datetime) -> QuerySet[Case]:
    return Case.objects.filter(queue=queue_id, closer__gt="", last_seen__gte=moment)


def _alike(one: str, other: str) -> bool:
    """At least two words, and half of those of the shorter title, are in both."""
    first, second = (set(re.findall(r"[^\W\d_]{3,}", title.casefold())) for title in (one, other))
    return len(first & second) >= max(2, min(len(first), len(second)) / 2)

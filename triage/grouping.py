"""Puts stored alerts into cases, a batch at a time."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import fields
from datetime import timedelta
from functools import cache
from typing import Any

import orjson
from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from common.prepared import prepared, replanned
from common.wake import wake
from triage import growing, lifecycle
from triage.growing import Growth, Judge
from triage.models import Alert, Case, Queue, Source
from triage.placing import Candidates, Member, hangs_on
from triage.vocabulary import Entity, State

# Cases, and alerts, in one batch. A verdict waits for it: up to about 0.3 s in the worst storm.
BATCH, MOST_ALERTS = 1_000, 3_000
# New cases of one key in a batch. Each of its alerts is held against them all.
MOST_OF_A_KEY = 50
DAY = timedelta(days=1)


def ungrouped() -> QuerySet[Alert]:
    return Alert.objects.filter(case=None)


def group_batch(judge: Judge | None = None) -> int:
    """Group the alerts that have waited longest, and return how many.

    `judge` gets the cases that this makes due, and must save them. A new case is then written once,
    already judged, and not twice.
    """
    if not _oldest(most=1):
        return 0
    with lifecycle.changing_cases():
        alerts = _members(_oldest(most=BATCH))
        # A storm is many alerts in few cases, and most of a batch's cost is by the case.
        is_dense = (
            len(alerts) == BATCH and abs(alerts[-1].occurred_at - alerts[0].occurred_at) < DAY
        )
        if is_dense and (times := BATCH // len({each.keys for each in alerts})) > 1:
            later = _rows(ungrouped().filter(pk__gt=alerts[-1].id))
            alerts += _members(later[: min(MOST_ALERTS, times * BATCH) - BATCH])
        grouped = _group(alerts, judge=judge)
        if grouped < BATCH <= len(alerts):
            # One sender's backfill goes an hour at a time. The others do not wait for all of it.
            slow = ungrouped().filter(pk__lte=alerts[-1].id).values("source")
            others = _rows(ungrouped().exclude(source__in=slow))
            grouped += _group(_members(others[: BATCH - grouped]), judge=judge)
        return grouped


def regroup_unseen(case: Case, version: int) -> int:
    """Move what fired since `version` out of a case that a person has closed. Returns how many.

    Call it inside `changing_cases()`, once the closed case is saved.
    """
    unseen = case.alerts.filter(joined__gt=version, is_resolved=False)
    moved = _members(_rows(unseen))
    if not moved:
        return 0
    # A resolution that came since goes with them, or the new case would never hear of it.
    later = case.alerts.filter(joined__gt=version)
    alerts = _members(_rows(later))
    later.update(case=None, joined=0)
    growing.shrink(case, by=len(alerts))
    _group(alerts, counted=True)
    if case.is_near_a_miss:
        homes = Alert.objects.filter(pk__among=[alert.id for alert in moved]).values("case")
        Case.objects.filter(pk__in=homes).update(is_near_a_miss=True)
        lifecycle.judge_again(Case.objects.filter(pk__in=homes, closer__gt=""))
    wake("agents.triage")
    return len(moved)


def set_apart(case: Case, alerts: QuerySet[Alert]) -> Case:
    """Make a new case of some of a case's alerts. Call it inside `changing_cases()`."""
    members = _members(_rows(alerts))
    growth = Growth(growing.start(members[0]))
    apart = growth.case
    apart.queue, apart.pattern, apart.key = case.queue, case.pattern, case.key
    for member in members:
        growth.absorb(member)
    growing.save([growth], counted=True)
    growing.shrink(case, by=len(members))
    return apart


def _rows(alerts: QuerySet[Alert]) -> QuerySet[Alert, Any]:
    columns = [each.name for each in fields(Member) if each.init]
    as_text = [Cast(name, TextField()) if name == "entities" else name for name in columns]
    return alerts.order_by("pk").values_list(*as_text)


@replanned
def _oldest(*, most: int) -> QuerySet[Alert, Any]:
    return _rows(ungrouped())[:most]


@prepared
def _sources(ids: Collection[int]) -> QuerySet[Source]:
    return Source.objects.select_related("queue").filter(pk__among=ids)


def _members(alerts: Iterable[Any]) -> list[Member]:
    rows = list(alerts)
    sources = {source.pk: source for source in _sources({row[1] for row in rows})}
    # Most alerts of a storm name the same few entities, so each spelling is read once.
    named = {text: [Entity(*pair) for pair in orjson.loads(text)] for text in {r[2] for r in rows}}
    return [Member(pk, sources[source], named[text], *rest) for pk, source, text, *rest in rows]


def _group(alerts: Sequence[Member], *, counted: bool = False, judge: Judge | None = None) -> int:
    if not alerts:
        return 0
    may_close = cache(_may_close)
    candidates = Candidates(alerts)
    # Keyed by object, since a case that this batch starts has no id yet.
    grown: dict[int, Growth] = {}
    # By key, the cases of this batch that may be about to close, or to open again.
    unjudged: dict[str, list[Case]] = defaultdict(list)
    # The patterns and sender's ids that wait for the next batch, each in its own order.
    waiting: set[str] = set()
    for alert in alerts:
        if alert.keys[0] in waiting:
            waiting.add(_thread(alert))
            continue
        case = candidates.case_for(alert)
        if judge and len(grown) >= BATCH and id(case) not in grown:
            break
        # Whether it may join depends on a judgement, and must not on where a batch ends.
        doubtful = unjudged.get(alert.keys[1]) if judge else None
        must_wait = doubtful and (
            (case is None and len(doubtful) >= MOST_OF_A_KEY)
            or (hangs_on(doubtful, alert) and may_close(alert.source.queue))
        )
        if must_wait or (
            waiting and (_thread(alert) in waiting or (case and case.pattern in waiting))
        ):
            waiting |= {alert.keys[0], _thread(alert), *([case.pattern] if case else [])}
            continue
        if case is None:
            case = growing.start(alert)
            candidates.started(case)
        if id(case) not in grown:
            grown[id(case)] = Growth(case)
            if case.state != State.OPEN:
                unjudged[case.key].append(case)
        grown[id(case)].absorb(alert)
        candidates.placed(alert, case)
    growing.save(list(grown.values()), counted=counted, judge=judge)
    return sum(len(each.alerts) for each in grown.values())


def _thread(alert: Member) -> str:
    """What a resolution shares with its firing, which may have another title."""
    return f"{alert.source.pk} {alert.sender_id}" if alert.sender_id else alert.keys[0]


def _may_close(queue: Queue) -> bool:
    return queue.learned_closing or queue.rules.filter(is_active=True).exists()

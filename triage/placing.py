"""Which case an alert belongs in. It depends on event times and order, never on batch size."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from common.prepared import replanned
from triage import signatures
from triage.intake.retries import with_sender_ids
from triage.models import Alert, Case, Source
from triage.vocabulary import EARNED, ENTITIES_PER_CASE, Entity, ReasonCode

# A case that never pauses for its queue's window still ends: each day gets its own judgement.
LONGEST_CASE = timedelta(hours=24)
# A re-fire within a shift belongs with its resolution. One a day later is a new occasion.
REFIRE_WINDOW = timedelta(hours=12)
LONGEST_REFIRING_CASE = timedelta(days=7)


@dataclass(slots=True)
class Member:
    """What grouping needs of an alert."""

    id: int
    source: Source
    entities: list[Entity]
    title: str
    description: str
    occurred_at: datetime
    is_resolved: bool
    severity: int
    sender_id: str
    series: str
    has_state: bool

    # The `pattern` and `key` of the cases that it may join.
    keys: tuple[str, str] = field(init=False)

    def __post_init__(self) -> None:
        first = self.entities[0].key if self.entities else ""
        self.keys = signatures.keys(self.source.queue_id, self.title, first)


def hour_of(moment: datetime) -> int:
    return int(moment.timestamp()) // 3600


class Said(NamedTuple):
    occurred_at: datetime
    alert_id: int
    is_resolved: bool
    series: str
    case: Case


class Candidates:
    """The cases that a batch of alerts could join, and those that it has started so far."""

    def __init__(self, alerts: Sequence[Member]) -> None:
        self._by_key: dict[str, list[Case]] = defaultdict(list)
        # For the ids that this batch resolves, the last word on each series and state.
        self._by_sender_id: dict[tuple[int, str], dict[tuple[str, bool], Said]] = {}
        resolved = [alert for alert in alerts if alert.is_resolved]
        window = max(source.queue.window for source in {alert.source for alert in alerts})
        far = max(REFIRE_WINDOW, window)
        # Only a resolution lets a case reach past its queue's window.
        reach, times = far if resolved else window, [alert.occurred_at for alert in alerts]
        first, last, keys = min(times), max(times), {alert.keys[1] for alert in alerts}
        near = _near(keys, first - far, last + far, first - reach, last + reach)
        cases = {case.pk: case for case in near}
        if resolved:
            self._load_what_they_resolve(resolved, cases)
        for _, case in sorted(cases.items()):
            self._by_key[case.key].append(case)

    def case_for(self, alert: Member) -> Case | None:
        newest_first = self._by_key[alert.keys[1]][::-1]
        if alert.is_resolved and (case := self._resolved_by(alert, newest_first)):
            return case
        return next((case for case in newest_first if _takes(case, alert)), None)

    def started(self, case: Case) -> None:
        self._by_key[case.key].append(case)

    def placed(self, alert: Member, case: Case) -> None:
        if self._by_sender_id:
            said = Said(alert.occurred_at, alert.id, alert.is_resolved, alert.series, case)
            self._note(alert.source.pk, alert.sender_id, said)

    def _note(self, source_id: int, sender_id: str, said: Said) -> None:
        if (known := self._by_sender_id.get((source_id, sender_id))) is not None:
            known[said.series, said.is_resolved] = said

    def _resolved_by(self, alert: Member, newest_first: list[Case]) -> Case | None:
        """A resolution follows its firing, however long ago that was."""
        known = self._by_sender_id.get((alert.source.pk, alert.sender_id), {}).values()
        earlier = [each for each in known if each.occurred_at <= alert.occurred_at]
        # One id may serve many hosts, so the id alone decides only where nothing speaks against it.
        fitting = [each for each in earlier if each.series == alert.series] or [
            each for each in earlier if covers(alert.entities, each.case.entity_list)
        ]
        if fitting:
            last = max(fitting, key=lambda each: (each.occurred_at, each.alert_id))
            return None if last.is_resolved else last.case
        latest = next((c for c in newest_first if c.first_seen <= alert.occurred_at), None)
        if latest and _has_room(latest, alert) and not (latest.is_closed and latest.resolved_at):
            return latest
        return None

    def _load_what_they_resolve(self, resolved: list[Member], cases: dict[int, Case]) -> None:
        for alert in resolved:
            if alert.sender_id:
                self._by_sender_id[alert.source.pk, alert.sender_id] = {}
        last_words = (
            with_sender_ids({s for s, _ in self._by_sender_id}, {i for _, i in self._by_sender_id})
            .filter(joined__gt=0)
            .values("source", "sender_id", "series", "is_resolved")
            .annotate(last=Max("pk"))
        )
        rows = Alert.objects.filter(pk__in=last_words.values("last")).values_list(
            "source", "sender_id", "occurred_at", "pk", "is_resolved", "series", "case"
        )
        cases |= Case.objects.in_bulk({row[-1] for row in rows} - set(cases))
        for source_id, sender_id, at, pk, is_resolved, series, case_id in rows:
            self._note(source_id, sender_id, Said(at, pk, is_resolved, series, cases[case_id]))
        for key in {alert.keys[1] for alert in resolved} - {case.key for case in cases.values()}:
            if latest := Case.objects.filter(key=key).order_by("last_seen").last():
                cases[latest.pk] = latest


@replanned
def _near(
    keys: Collection[str], far_start: datetime, far_end: datetime, start: datetime, end: datetime
) -> QuerySet[Case]:
    cases = Case.objects.filter(key__among=keys, last_seen__gte=far_start, first_seen__lte=far_end)
    return cases.filter(Q(last_seen__gte=start, first_seen__lte=end) | Q(resolved_at__isnull=False))


def covers(resolved: Sequence[Entity], fired: Sequence[Entity]) -> bool:
    """Whether a resolution names no entity that the firing did not."""
    return {entity.key for entity in resolved} <= {entity.key for entity in fired}


def hangs_on(cases: Sequence[Case], alert: Member) -> bool:
    """Whether one would take the alert if open, and not if a rule or a pattern closed it."""
    return any(_leaves_its_hours(case, alert) and _is_in_reach(case, alert) for case in cases)


def _leaves_its_hours(case: Case, alert: Member) -> bool:
    return not hour_of(case.first_seen) <= hour_of(alert.occurred_at) <= hour_of(case.last_seen)


def _takes(case: Case, alert: Member) -> bool:
    # A verdict covers only what its author saw, so what comes later is judged afresh.
    if case.is_closed_by_person:
        return False
    # Nor does an automatic close cover more than its hour: the next is judged and drawn afresh.
    if case.reason_code in (ReasonCode.RULE, *EARNED) and _leaves_its_hours(case, alert):
        return False
    return _is_in_reach(case, alert)


def _is_in_reach(case: Case, alert: Member) -> bool:
    gap, longest = alert.source.queue.window, LONGEST_CASE
    if case.resolved_at:
        gap, longest = max(gap, REFIRE_WINDOW), LONGEST_REFIRING_CASE
    at = alert.occurred_at
    return (
        case.first_seen - gap <= at <= case.last_seen + gap
        and max(case.last_seen, at) - min(case.first_seen, at) <= longest
        and _has_room(case, alert)
    )


def _has_room(case: Case, alert: Member) -> bool:
    room = max(ENTITIES_PER_CASE, len(case.entities))
    return len(case.entities) + len(alert.entities) <= room or (
        len({entity.key for entity in (*case.entity_list, *alert.entities)}) <= room
    )

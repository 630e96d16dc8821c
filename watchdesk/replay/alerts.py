"""Replays alerts. Labels stay here, and reach the desk only as the analyst's verdicts."""

from array import array
from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from agents import pipeline
from common import clock
from common.prepared import prepared
from common.text import count
from triage import histories, verdicts
from triage.intake.cleaning import Incoming
from triage.intake.storing import store
from triage.models import Alert, Audit, Case, Queue, Source
from triage.placing import hour_of
from triage.vocabulary import Guard, Verdict
from watchdesk.replay.clockwork import ANSWERS_AFTER, Outcome, analyst

RESOLVES_AFTER = timedelta(hours=1)
MISSES_LISTED = 20


@dataclass
class Unit:
    """The alerts with one title on one entity in one clock hour."""

    title: str
    entity: str
    at: datetime
    alert_ids: array[int] = field(default_factory=lambda: array("q"))


class AlertDesk:
    def __init__(self) -> None:
        self.queue = Queue.objects.create(name="replay", learned_closing=True)
        self.source = Source.objects.create(name="history", format="generic", queue=self.queue)
        self.analyst = analyst()
        self.alert_of_row = array("q")
        self.last_id = 0
        self.real: set[int] = set()
        self.seen: set[int] = set()
        self.units: dict[tuple[str, str, int], Unit] = {}
        self.to_resolve: deque[tuple[datetime, int]] = deque()
        # By case: when it was put before the analyst, and why.
        self.to_answer: dict[int, tuple[datetime, str]] = {}
        self.asked_because: Counter[str] = Counter()

    def take(self, rows: list[Incoming]) -> None:
        for row, alert_id in zip(rows, self._store(rows), strict=True):
            self.alert_of_row.append(alert_id)
            if histories.verdict_of(row) == Verdict.REAL:
                self.real.add(alert_id)
            at, entity = (
                row.occurred_at or clock.now(),
                row.entities[0].value if row.entities else "",
            )
            key = (row.title, entity, hour_of(at))
            unit = self.units.get(key) or self.units.setdefault(key, Unit(row.title, entity, at))
            unit.alert_ids.append(alert_id)
        pipeline.drain()

    def next_due(self) -> datetime | None:
        """Also notes what has just been put before the analyst, so call it after each change."""
        now = clock.now()
        for case_id, guard in _queued(self.queue.pk, now):
            self.to_answer.setdefault(case_id, (now, guard))
        times = []
        for case_id, at in _drawn(self.queue.pk):
            if at <= now:
                self.to_answer.setdefault(case_id, (now, "audit"))
            else:
                times.append(at)
        times += [at + ANSWERS_AFTER for at, _ in list(self.to_answer.values())[:1]]
        times += [at for at, _ in list(self.to_resolve)[:1]]
        return min(times + _first_expiry(), default=None)

    def work(self) -> None:
        now = clock.now()
        while self.to_resolve and self.to_resolve[0][0] <= now:
            _, case_id = self.to_resolve.popleft()
            self._look_at(case_id)
            verdicts.resolve(case_id, actor=self.analyst)
        # Even one that has closed by itself meanwhile: it was put before them all the same.
        for case_id in [pk for pk, (at, _) in self.to_answer.items() if at + ANSWERS_AFTER <= now]:
            _, why = self.to_answer.pop(case_id)
            is_real = self.is_real(self._look_at(case_id))
            verdict = Verdict.REAL if is_real else Verdict.NOISE
            verdicts.give_verdict(case_id, actor=self.analyst, verdict=verdict)
            self.asked_because[why] += 1
            if is_real:
                self.to_resolve.append((now + RESOLVES_AFTER, case_id))
        pipeline.judge_expired()
        pipeline.drain()

    def is_real(self, alert_ids: list[int]) -> bool:
        """The analyst's answer, and the only place where a label reaches the desk."""
        return not self.real.isdisjoint(alert_ids)

    def outcomes(self) -> Iterator[Outcome]:
        reasons, by_person = self._reasons(), Outcome(by_person=True)
        for alert_id in self.alert_of_row:
            yield by_person if alert_id in self.seen else Outcome(False, reasons[alert_id])

    def summary(self) -> Iterator[str]:
        noise = [unit for unit in self.units.values() if self.real.isdisjoint(unit.alert_ids)]
        real = [unit for unit in self.units.values() if not self.real.isdisjoint(unit.alert_ids)]
        spared = sum(self.seen.isdisjoint(unit.alert_ids) for unit in noise)
        seen_real = self.seen & self.real
        missed = [unit for unit in real if seen_real.isdisjoint(unit.alert_ids)]
        yield (
            f"{count(len(self.alert_of_row), 'alert')} made {count(Case.objects.count(), 'case')}. "
            "A unit is the alerts with one title on one host in one hour."
        )
        yield f"\nWork spared: nobody had to see {_share(spared, len(noise))} units of noise."
        yield f"A person answered {count(self.asked_because.total(), 'case')}:"
        words = {"": "There were not yet two noise verdicts to go by.", "audit": "Drawn for audit."}
        for why, number in self.asked_because.most_common():
            yield f"{number:>8,}  {words.get(why) or Guard(why).label}"
        yield f"\nMissed: nobody saw {_share(len(missed), len(real))} real units."
        reasons = self._reasons() if missed else {}
        for unit in missed[:MISSES_LISTED]:
            alert_id = next(each for each in unit.alert_ids if each in self.real)
            yield f"  {unit.at:%Y-%m-%d %H:%M} UTC  {unit.title}  {unit.entity}"
            yield f"      It closed because: {reasons[alert_id]}"
        if len(missed) > MISSES_LISTED:
            yield f"  and {len(missed) - MISSES_LISTED:,} more."

    def _store(self, rows: list[Incoming]) -> list[int]:
        """The id of each row's alert. That of a sender's retry is the earlier alert's."""
        if any(row.sender_id for row in rows):
            ids = []
            for row in rows:
                store(self.source, [row])
                ids.append(
                    Alert.objects.filter(sender_id=row.sender_id, series=row.series).latest("pk").pk
                )
            self.last_id = max(self.last_id, *ids)
            return ids
        store(self.source, rows)
        fresh = Alert.objects.filter(pk__gt=self.last_id).order_by("pk")
        ids = list(fresh.values_list("pk", flat=True))
        self.last_id = ids[-1]
        return ids

    def _look_at(self, case_id: int) -> list[int]:
        ids = list(Alert.objects.filter(case=case_id).values_list("pk", flat=True))
        self.seen.update(ids)
        return ids

    def _reasons(self) -> dict[int, str]:
        reasons = dict(Case.objects.values_list("pk", "reason"))
        rows = Alert.objects.values_list("pk", "case").iterator()
        return {pk: reasons[case_id] for pk, case_id in rows if pk not in self.seen}


@prepared
def _queued(queue_id: int, since: datetime) -> QuerySet[Case, tuple[int, str]]:
    cases = Case.objects.filter(queue=queue_id, queued_at__gte=since, verdict="")
    return cases.order_by("pk").values_list("pk", "guard")


@prepared
def _drawn(queue_id: int) -> QuerySet[Audit, tuple[int, datetime]]:
    audits = Audit.objects.filter(queue=queue_id, answered_at=None)
    return audits.order_by("pk").values_list("case", "ready_at")


@prepared
def _first_expiry() -> QuerySet[Case, Any]:
    expiring = Case.objects.filter(rejudge_at__isnull=False).order_by("rejudge_at")
    return expiring.values_list("rejudge_at", flat=True)[:1]


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,}" + (f" ({part / whole:.1%})" if whole else "")

"""Reads a team's labelled past, and learns from it so that the first day is not cold."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice, pairwise
from operator import itemgetter

from accounts.models import User
from common import clock
from common.errors import Invalid
from common.text import key_of
from trail import services as trail
from trail.events import Event
from triage import lessons, lifecycle, requests, reviews, signatures, tallies
from triage.intake.cleaning import Incoming, word_of
from triage.intake.files import AlertFile
from triage.models import Case, Lesson, Queue, RoutingExample
from triage.placing import hour_of
from triage.vocabulary import Verdict

BATCH = 500
# Twice what the highest stakes ask for. The learner reads them all for each batch of cases.
HOURS_KEPT = 50


@dataclass(frozen=True)
class History:
    file: AlertFile
    rows: int
    holds_requests: bool
    # For a file that is not in order of time: its rows' numbers, from 0, in that order.
    order: list[int] | None = None

    def __iter__(self) -> Iterator[tuple[datetime, Incoming]]:
        """In order of time."""
        rows = ((row.occurred_at, row) for row in self.file.alerts() if row.occurred_at)
        return rows if self.order is None else map(list(rows).__getitem__, self.order)

    def in_file_order[Result](self, results: Iterable[Result]) -> Iterable[Result]:
        if self.order is None:
            return results
        return [
            each for _, each in sorted(zip(self.order, results, strict=True), key=itemgetter(0))
        ]


def read(file: AlertFile, *, all_answered: bool) -> History:
    """Check the whole file. With `all_answered`, every row needs its label."""
    times, label = array("d"), ""
    for row in file.rows():
        where = f"{file.path}: {row.place}"
        if not isinstance(row, Incoming):
            raise Invalid(f"{where}: {row.cause}.")
        label = label or ("queue" if "queue" in row.labels else "verdict")
        if label not in row.labels and (all_answered or not times):
            raise Invalid(f"{where} has no verdict. A history has a verdict or a queue column.")
        if row.occurred_at is None:
            raise Invalid(f"{where}: {'; '.join(row.oddities) or 'it has no time'}.")
        answer = row.labels.get(label, "")
        if (
            label == "verdict"
            and (answer or all_answered)
            and verdict_of(row) not in Verdict.values
        ):
            raise Invalid(f"{where}: the verdict is {answer!r}, not noise, real or expected.")
        if all_answered and not answer:
            raise Invalid(f"{where} has no {label}.")
        times.append(row.occurred_at.timestamp())
    if not times:
        raise Invalid(f"{file.path} has no rows.")
    in_order = all(earlier <= later for earlier, later in pairwise(times))
    order = None if in_order else sorted(range(len(times)), key=times.__getitem__)
    return History(file, len(times), label == "queue", order)


def verdict_of(row: Incoming) -> str:
    return word_of(row.labels.get("verdict"))


def text_of(row: Incoming) -> str:
    return f"{row.title}\n{row.description}".strip()


def import_verdicts(history: History, queue: Queue, actor: User | None = None) -> list[Lesson]:
    """One lesson for each signature, entity and hour, real if any of its alerts was.

    Returns those that are new. No case is made.
    """
    hours: dict[str, Case] = {}
    for at, row in history:
        if (verdict := verdict_of(row)) not in (Verdict.NOISE, Verdict.REAL):
            continue
        pattern, key = signatures.keys(
            queue.pk, row.title, row.entities[0].key if row.entities else ""
        )
        name = key_of(key, hour_of(at))
        if name not in hours:
            hours[name] = Case(queue=queue, pattern=pattern, key=key, title=row.title, severity=0)
            hours[name].entities, hours[name].first_seen, hours[name].last_seen = (
                row.entities,
                at,
                at,
            )
            hours[name].title_values = signatures.values(row.title)
        case = hours[name]
        case.title_values = signatures.merged(case.title_values, row.title)
        case.first_seen, case.last_seen = min(case.first_seen, at), max(case.last_seen, at)
        case.alert_count, case.severity = case.alert_count + 1, max(case.severity, row.severity)
        case.verdict = Verdict.REAL if Verdict.REAL in (case.verdict, verdict) else verdict
    new: list[Lesson] = []
    ordered = iter(_worth_keeping(hours))
    with lifecycle.changing_cases():
        while batch := dict(islice(ordered, BATCH)):
            known = Lesson.objects.filter(imported_as__in=list(batch))
            for done in known.values_list("imported_as", flat=True):
                del batch[str(done)]
            taught = []
            for name, case in batch.items():
                at = min(case.first_seen, clock.now())
                taught.append(lessons.of(case, is_real=case.verdict == Verdict.REAL, at=at))
                taught[-1].imported_as = name
            new += Lesson.objects.bulk_create(taught)
            tallies.add([(case, case.alert_count) for case in batch.values()])
        _record(history, len(new), queue, actor)
        reviews.ask(reviews.Of.QUEUE, queue.pk)
    return new


def _worth_keeping(hours: dict[str, Case]) -> list[tuple[str, Case]]:
    """Oldest first: every real hour, and the latest noise on each entity."""
    kept, seen = [], Counter[str]()
    for name, case in sorted(hours.items(), key=lambda each: each[1].first_seen, reverse=True):
        seen[case.key] += 1
        if seen[case.key] <= HOURS_KEPT or case.verdict == Verdict.REAL:
            kept.append((name, case))
    return kept[::-1]


def import_routings(history: History, actor: User | None = None) -> int:
    """Returns how many examples are new."""
    queues = {queue.name.casefold(): queue for queue in requests.destinations()}
    examples = {}
    for at, row in history:
        if name := row.labels.get("queue"):
            if name.casefold() not in queues:
                raise Invalid(
                    f"{history.file.path}: {row.place}: no queue {name!r} takes requests."
                )
            key = key_of(at, text_of(row))
            examples[key] = RoutingExample(
                imported_as=key, text=text_of(row), queue=queues[name.casefold()]
            )
    with lifecycle.changing_cases():
        known = set(RoutingExample.objects.values_list("imported_as", flat=True))
        new = [example for key, example in examples.items() if key not in known]
        RoutingExample.objects.bulk_create(new)
        _record(history, len(new), None, actor)
    return len(new)


def _record(history: History, number: int, queue: Queue | None, actor: User | None) -> None:
    if number:
        queue_id, why = queue.pk if queue else None, history.file.path.name
        trail.record(
            trail.draft(
                Event.VERDICTS_IMPORTED, actor=actor, queue_id=queue_id, why=why, number=number
            )
        )

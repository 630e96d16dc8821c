"""How each agent has been doing lately. The Agents page and `eval` count in the same way."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Count, F, OuterRef, Q, QuerySet, Subquery, Sum
from django.db.models.functions import Concat

from agents.models import Finding, Run, RunState
from common.newest import newest_ids
from common.prepared import prepared
from triage.models import Case, Lesson, Queue, RoutingExample
from triage.vocabulary import Verdict

# Enough to show a trend, and a cost that does not grow with the desk.
LATEST = 500
LOCAL = ("enricher", "matcher", "resolver", "learner", "router")
# The findings of local agents that say "this is noise".
SAYS_NOISE = ("known_noise", "rule_matched")
RUNS = Run.objects.filter(is_trial=False)
LESSONS = Lesson.objects.filter(case__isnull=False)
ROUTINGS = RoutingExample.objects.filter(request__isnull=False)


@dataclass
class Record:
    agent: str
    is_model: bool = False
    answers: int = 0
    model_calls: int = 0
    tokens: int = 0
    cost: float | None = None
    reasons: Counter[str] = field(default_factory=Counter)
    # By (what it advised, what a person said).
    pairs: Counter[tuple[str, str]] = field(default_factory=Counter)
    # Those on which it gave advice, and a person answered.
    cases: set[int] = field(default_factory=set)

    @property
    def steps_a_run(self) -> float:
        return self.model_calls / self.answers

    @property
    def compared(self) -> int:
        return sum(n for (advice, _), n in self.pairs.items() if advice)

    @property
    def agreed(self) -> int:
        return sum(n for (advice, said), n in self.pairs.items() if advice == said)

    @property
    def agreement(self) -> float | None:
        return self.agreed / self.compared if self.compared else None

    @property
    def misses(self) -> int:
        """The real cases that it took for harmless."""
        return sum(self.pairs[advice, Verdict.REAL] for advice in (Verdict.NOISE, Verdict.EXPECTED))

    @property
    def common_reasons(self) -> list[tuple[str, int]]:
        return self.reasons.most_common()


def lately(queues: Sequence[Queue]) -> list[Record]:
    queue_ids = {queue.pk for queue in queues}
    of_models = _of_runs(_latest(RUNS, queue_ids))
    records = {each.agent: each for each in (*of_models, *_closers(queue_ids), *_router(queue_ids))}
    # The newest are taken first and filtered after, so a quiet queue cannot make this a long scan.
    newest = _newest_findings()
    queue_of = dict(_queues_of({case for case, _, _ in newest}))
    ours = Counter((agent, reason) for case, agent, reason in newest if queue_of[case] in queue_ids)
    for (agent, reason), number in sorted(ours.items()):
        if agent in LOCAL:
            record = records.setdefault(agent, Record(agent))
            record.answers, record.reasons[reason] = record.answers + number, number
    return list(records.values())


@prepared
def _newest_findings() -> QuerySet[Finding, tuple[int, str, str]]:
    return Finding.objects.order_by("-pk").values_list("case", "agent", "reason")[: 2 * LATEST]


@prepared
def _queues_of(case_ids: Collection[int]) -> QuerySet[Case, tuple[int, int]]:
    return Case.objects.filter(pk__among=case_ids).values_list("pk", "queue")


def against_people(queues: Sequence[Queue]) -> list[Record]:
    """As `lately`, with only what the agents advised and people said."""
    ids = [queue.pk for queue in queues]
    return [*_compared(_latest(RUNS, ids)).values(), *_closers(ids), *_router(ids)]


def of_runs(runs: QuerySet[Run]) -> list[Record]:
    return _of_runs(list(runs.values_list("pk", flat=True)))


def _latest(rows: QuerySet[Any], queue_ids: Collection[int]) -> list[int]:
    return newest_ids(rows, queue_ids, LATEST, is_constant=True)


def _of_runs(ids: Collection[int]) -> list[Record]:
    records = _compared(ids)
    for agent, reason, answers, calls, tokens, cost in _spent(ids):
        record = records.setdefault(agent, Record(agent, is_model=True))
        record.answers, record.model_calls = record.answers + answers, record.model_calls + calls
        record.tokens += int(tokens)
        record.cost = record.cost if cost is None else (record.cost or 0) + cost
        record.reasons[reason] = answers
    # A run may have gone back to work between the two reads.
    return sorted((r for r in records.values() if r.answers), key=lambda record: -record.answers)


def _compared(run_ids: Collection[int]) -> dict[str, Record]:
    records: dict[str, Record] = {}
    for agent, advice, case, verdict, queue in _answered_by_people(run_ids):
        record = records.get(agent) or records.setdefault(agent, Record(agent, is_model=True))
        if case not in record.cases:
            record.cases |= {case} if advice else set()
            record.pairs[advice, verdict or queue] += 1
    return records


def _ended(ids: Collection[int]) -> QuerySet[Run]:
    return Run.objects.filter(pk__among=ids).exclude(state=RunState.WORKING.value)


@prepared
def _spent(run_ids: Collection[int]) -> QuerySet[Run, Any]:
    sums = Count("pk"), Sum("model_calls"), Sum("tokens"), Sum("cost")
    return _ended(run_ids).values_list("agent", "reason").annotate(*sums).order_by("reason")


@prepared
def _answered_by_people(run_ids: Collection[int]) -> QuerySet[Run, Any]:
    # Outside an evaluation, a run is shown the verdict that its case already has.
    was_told = Q(is_trial=False, case__verdict_at__lt=F("started_at"))
    said = Concat("case__verdict", "case__request__example__queue__name")
    runs = _ended(run_ids).filter(~was_told, parent=None, is_private=False).alias(said=said)
    columns = "agent advice case case__verdict case__request__example__queue__name".split()
    return runs.exclude(said="").order_by("-pk").values_list(*columns)


def _closers(queue_ids: Collection[int]) -> Iterable[Record]:
    records: dict[str, Record] = {}
    for agent, case, is_real in sorted(set(_called_noise(_latest(LESSONS, queue_ids)))):
        record = records.get(agent) or records.setdefault(agent, Record(agent))
        record.cases.add(case)
        record.pairs[Verdict.NOISE, Verdict.REAL if is_real else Verdict.NOISE] += 1
    return records.values()


@prepared
def _called_noise(lesson_ids: Collection[int]) -> QuerySet[Finding, tuple[str, int, bool]]:
    lessons = Lesson.objects.filter(pk__among=lesson_ids)
    advised = Finding.objects.filter(case__in=lessons.values("case"), reason__in=SAYS_NOISE)
    is_real = Lesson.objects.filter(case=OuterRef("case")).values("is_real")
    return advised.values_list("agent", "case", Subquery(is_real))


def _router(queue_ids: Collection[int]) -> Iterable[Record]:
    record = Record("router")
    ids = _latest(ROUTINGS, queue_ids)
    for case, guesses, queue in _guessed(ids) if ids else ():
        if guesses:
            record.cases.add(case)
            record.pairs[str(guesses[0]), str(queue)] += 1
    return [record] if record.cases else []


@prepared
def _guessed(ids: Collection[int]) -> QuerySet[RoutingExample, Any]:
    examples = RoutingExample.objects.filter(pk__among=ids, request__confidence__gt=0)
    return examples.values_list("request", "request__guesses", "queue")

"""How each agent has been doing lately. The Agents page and `eval` count in the same way."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet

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
    records = {each.agent: each for each in against_people(queues)}
    # The newest are taken first and filtered after, so a quiet queue cannot make this a long scan.
    newest, queue_ids = _newest_findings(), {queue.pk for queue in queues}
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
    """The model agents' latest runs, and what the others advised on people's latest answers."""
    ids = [queue.pk for queue in queues]
    runs = _answered_runs(newest_ids(Run.objects.filter(is_trial=False), ids, LATEST))
    return [*_counted(runs), *_closers(ids), *_router(ids)]


def of_runs(runs: QuerySet[Run]) -> list[Record]:
    return _counted(_as_rows(runs))


@prepared
def _answered_runs(ids: Collection[int]) -> QuerySet[Run, Any]:
    runs = Run.objects.filter(pk__among=ids)
    return _as_rows(runs.exclude(state=RunState.WORKING)).order_by("-pk")


def _as_rows(runs: QuerySet[Run]) -> QuerySet[Run, Any]:
    # Outside an evaluation, a run is shown the verdict that its case already has.
    was_told = Q(is_trial=False, case__verdict_at__lt=F("started_at"))
    uncounted = ExpressionWrapper(was_told | Q(is_private=True), BooleanField())
    return runs.values_list(
        *("agent", "reason", "model_calls", "tokens", "cost", "advice", "parent"),
        *("case", uncounted, "case__verdict", "case__request__example__queue__name"),
    )


def _counted(runs: Iterable[Any]) -> list[Record]:
    records: dict[str, Record] = {}
    for agent, reason, calls, tokens, cost, advice, parent, *said in runs:
        record = records.setdefault(agent, Record(agent, is_model=True))
        record.answers, record.model_calls = record.answers + 1, record.model_calls + calls
        record.tokens += tokens
        record.cost = record.cost if cost is None else (record.cost or 0) + cost
        record.reasons[reason] += 1
        case, is_uncounted, verdict, queue = said
        if (verdict or queue) and not (parent or is_uncounted or case in record.cases):
            record.cases |= {case} if advice else set()
            record.pairs[advice, verdict or queue] += 1
    return sorted(records.values(), key=lambda record: -record.answers)


def _closers(queue_ids: Collection[int]) -> Iterable[Record]:
    taught = Lesson.objects.filter(case__isnull=False)
    is_real = dict(_taught(newest_ids(taught, queue_ids, LATEST)))
    records: dict[str, Record] = {}
    for agent, case in sorted(set(_called_noise(is_real))):
        record = records.setdefault(agent, Record(agent))
        record.cases.add(case)
        record.pairs[Verdict.NOISE, Verdict.REAL if is_real[case] else Verdict.NOISE] += 1
    return records.values()


@prepared
def _taught(ids: Collection[int]) -> QuerySet[Lesson, Any]:
    return Lesson.objects.filter(pk__among=ids).values_list("case", "is_real")


@prepared
def _called_noise(case_ids: Collection[int]) -> QuerySet[Finding, tuple[str, int]]:
    advised = Finding.objects.filter(case__among=case_ids, reason__in=SAYS_NOISE)
    return advised.values_list("agent", "case")


def _router(queue_ids: Collection[int]) -> Iterable[Record]:
    record = Record("router")
    ids = newest_ids(RoutingExample.objects.filter(request__isnull=False), queue_ids, LATEST)
    rows = RoutingExample.objects.filter(pk__among=ids, request__confidence__gt=0)
    for case, guesses, queue in rows.values_list("request", "request__guesses", "queue"):
        if guesses:
            record.cases.add(case)
            record.pairs[str(guesses[0]), str(queue)] += 1
    return [record] if record.cases else []

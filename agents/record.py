"""How each agent has been doing lately. The Agents page and `eval` count in the same way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet

from agents.models import Finding, Run, RunState
from triage.models import Queue
from triage.vocabulary import Verdict

# Enough to show a trend, and a cost that does not grow with the desk.
LATEST = 1_000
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
    runs = Run.objects.filter(queue__in=queues, is_trial=False).exclude(state=RunState.WORKING)
    models = of_runs(runs.order_by("-pk")[:LATEST])
    return [*models, *_of_findings(queues, {"investigator", *(each.agent for each in models)})]


def of_runs(runs: QuerySet[Run]) -> list[Record]:
    records: dict[str, Record] = {}
    # Outside an evaluation, a run is shown the verdict that its case already has.
    was_told = Q(is_trial=False, case__verdict_at__lt=F("started_at"))
    uncounted = ExpressionWrapper(was_told | Q(is_private=True), BooleanField())
    for agent, reason, calls, tokens, cost, advice, parent, *said in runs.values_list(
        *("agent", "reason", "model_calls", "tokens", "cost", "advice", "parent"),
        *("case", uncounted, "case__verdict", "case__request__example__queue__name"),
    ):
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


def _of_findings(queues: Sequence[Queue], skipped: set[str]) -> Iterable[Record]:
    # The newest are taken first and filtered after, so a quiet queue cannot make this a long scan.
    newest = Finding.objects.order_by("-pk").values("pk")[: 2 * LATEST]
    rows = Finding.objects.filter(pk__in=newest, case__queue__in=queues).exclude(agent__in=skipped)
    records: dict[str, Record] = {}
    for agent, reason, case, verdict, guesses, queue in rows.values_list(
        *("agent", "reason", "case", "case__verdict"),
        *("case__request__guesses", "case__request__example__queue"),
    ):
        record = records.setdefault(agent, Record(agent))
        record.answers += 1
        record.reasons[reason] += 1
        if case not in record.cases:
            if verdict and reason in SAYS_NOISE:
                record.cases.add(case)
                record.pairs[Verdict.NOISE, verdict] += 1
            elif queue and guesses:
                record.cases.add(case)
                record.pairs[str(guesses[0]), str(queue)] += 1
    return sorted(records.values(), key=lambda record: record.agent)

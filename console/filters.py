"""The filters that a queue's URL can carry. Each narrows the cases, and can say how."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import NamedTuple

from django.db.models import F, Q, QuerySet
from django.db.models.lookups import Exact, GreaterThanOrEqual
from django.utils.functional import Promise
from django.utils.translation import gettext, gettext_lazy

from agents import record
from common.errors import Invalid
from common.text import storable
from console.words import word
from triage import figures, intrusions, search
from triage.models import Case, Queue, Sighting, Source
from triage.vocabulary import Criticality, Severity, State, Verdict, priority_of


class Scope(NamedTuple):
    queue: Queue
    # Narrows the list to a part that has its own index of severities and sources.
    part: Q


@dataclass(frozen=True)
class Filter:
    label: str | Promise
    # Raises ValueError or LookupError for a value that it does not know.
    narrow: Callable[[str, Scope], Q]
    spell: Callable[[str], object] = str


def _by_id_if_few(indexed: Q, walked: Q | None = None) -> Q:
    """A list is walked in its order until a page is full, which for a rare filter is to its end.

    So an index is asked first. `walked` says the same, in a way that keeps to the list's index.
    """
    ids = list(Case.objects.filter(indexed).values_list("pk", flat=True)[: search.FEW + 1])
    return Q(pk__among=ids) if len(ids) <= search.FEW else walked or indexed


def _severity(name: str, scope: Scope) -> Q:
    least = Severity[name.upper()]
    return _by_id_if_few(
        Q(severity__gte=least) & scope.part,
        Q(GreaterThanOrEqual(F("severity") + 0, least))
        & Q(priority__gte=priority_of(least, Criticality.LOW)),
    )


def _source(name: str, scope: Scope) -> Q:
    pk = Source.objects.filter(name=name).values_list("pk", flat=True).first() or 0
    indexed = Q(severity__in=Severity.values, source=pk) & scope.part
    return _by_id_if_few(indexed, Q(Exact(F("source") + 0, pk)))


def _outcome(name: str, scope: Scope) -> Q:
    cases = figures.OUTCOMES[name]
    if name in Verdict.values:
        return _by_id_if_few(figures.answered(scope.queue, outcome=name), cases)
    if name == figures.WAITING:
        return cases & _state("open", scope)
    return _by_id_if_few(cases & Q(queue=scope.queue)) if name == figures.DONE else cases


def _state(name: str, scope: Scope) -> Q:
    states = {"open": [State.NEW, State.OPEN]}[name]
    return _by_id_if_few(Q(state__in=states), Q(closed_at=None))


def _since(day: str, scope: Scope) -> Q:
    return _by_id_if_few(Q(queue=scope.queue, started_at__gte=_midnight(day)))


def _until(day: str, scope: Scope) -> Q:
    return _by_id_if_few(Q(queue=scope.queue, started_at__lt=_midnight(day) + timedelta(days=1)))


def _midnight(day: str) -> datetime:
    return datetime.combine(date.fromisoformat(day), time(), UTC)


def _entity(name: str, scope: Scope) -> Q:
    seen = Sighting.objects.filter(entity__in=intrusions.names_of(name), queue=scope.queue)
    ids = list(seen.values_list("case", flat=True)[: search.FEW + 1])
    return Q(pk__among=ids) if len(ids) <= search.FEW else Q(pk__in=seen.values("case"))


def _owner(name: str, scope: Scope) -> Q:
    if name == "nobody":
        return Q(claimed_by=None)
    named = {} if name == "somebody" else {"claimed_by__username": name}
    return _by_id_if_few(Q(claimed_by__isnull=False, **named))


def _like(case_id: str, scope: Scope) -> Q:
    pattern = scope.queue.cases.filter(pk=int(case_id)).values_list("pattern", flat=True).first()
    return Q(pattern=pattern or "", verdict_at__isnull=False)


def _compared(agent: str, scope: Scope) -> Q:
    records = record.against_people([scope.queue])
    return Q(pk__among=[pk for each in records if each.agent == agent for pk in each.cases])


def _span(place: str, scope: Scope) -> Q:
    if not 1 <= int(place) <= len(figures.SPANS) + 1:
        raise ValueError(place)
    return _by_id_if_few(figures.answered(scope.queue, took=int(place)), figures.took(int(place)))


def span_name(place: int) -> str:
    names = ["5 min", "15 min", "1 h", "4 h", "1 d"]
    return f"≤ {names[place - 1]}" if place <= len(names) else f"> {names[-1]}"


FILTERS = {
    "severity": Filter(gettext_lazy("At least"), _severity, word),
    "source": Filter(gettext_lazy("Source"), _source),
    "entity": Filter(gettext_lazy("Entity"), _entity),
    "owner": Filter(gettext_lazy("Owner"), _owner),
    "outcome": Filter(gettext_lazy("Outcome"), _outcome, word),
    "state": Filter(gettext_lazy("State"), _state, word),
    "since": Filter(gettext_lazy("Began from"), _since),
    "until": Filter(gettext_lazy("Began up to"), _until),
    "like": Filter(gettext_lazy("Verdicts on cases like"), _like),
    "compared": Filter(gettext_lazy("Advised by"), _compared),
    "took": Filter(gettext_lazy("Verdict within"), _span, lambda place: span_name(int(place))),
}


def given_in(parameters: Mapping[str, object]) -> dict[str, str]:
    values = {name: storable(str(parameters.get(name, "")))[:1_000] for name in ("q", *FILTERS)}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def apply(queue: Queue, given: Mapping[str, str], *, only_auto: bool = False) -> QuerySet[Case]:
    """All but the search, which is quickest when it knows how many are wanted."""
    cases, scope = queue.cases.all(), Scope(queue, Q(closer__gt="") if only_auto else Q())
    for name, value in given.items():
        try:
            cases = cases if name == "q" else cases.filter(FILTERS[name].narrow(value, scope))
        except ValueError, LookupError, OverflowError:
            raise Invalid(
                gettext("The filter {name} does not know the value {value!r}.").format(
                    name=name, value=value
                )
            ) from None
    return cases

"""The filters that a queue's URL can carry. Each narrows the cases, and can say how."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Q, QuerySet

from agents import record
from common.errors import Invalid
from common.text import storable
from triage import figures, intrusions, search
from triage.models import Case, Queue, Sighting, Source
from triage.vocabulary import Severity

# An entity's older cases are found by search.
SIGHTINGS = 2_000


@dataclass(frozen=True)
class Filter:
    label: str
    # Raises ValueError or LookupError for a value that it does not know.
    narrow: Callable[[str], Q]
    spell: Callable[[str], object] = str


def _severity(name: str) -> Q:
    least = Severity[name.upper()]
    # The priority follows from the severity, and lets the queue's index do the work.
    return Q(severity__gte=least, priority__gte=3 * least)


def _midnight(day: str, later: int = 0) -> datetime:
    return datetime.combine(date.fromisoformat(day) + timedelta(days=later), time(), UTC)


def _entity(name: str) -> Q:
    seen = Sighting.objects.filter(entity__in=intrusions.names_of(name)).order_by("-hour")
    return Q(pk__in=list(seen.values_list("case", flat=True)[:SIGHTINGS]))


def _owner(name: str) -> Q:
    if name == "nobody":
        return Q(claimed_by=None)
    return Q(claimed_by__isnull=False, claimed_by__username=name)


def _like(case_id: str) -> Q:
    pattern = Case.objects.filter(pk=int(case_id)).values_list("pattern", flat=True).first()
    return Q(pattern=pattern or "", verdict_at__isnull=False)


def _compared(agent: str) -> Q:
    records = record.lately(list(Queue.objects.all()))
    return Q(pk__in=[pk for each in records if each.agent == agent for pk in each.cases])


def _span(place: str) -> Q:
    if not 1 <= int(place) <= len(figures.SPANS) + 1:
        raise ValueError(place)
    return figures.took(int(place))


def span_name(place: int) -> str:
    names = ["5 min", "15 min", "1 h", "4 h", "1 d"]
    return f"≤ {names[place - 1]}" if place <= len(names) else f"> {names[-1]}"


FILTERS = {
    "severity": Filter("At least", _severity),
    "source": Filter("Source", lambda name: Q(source__in=Source.objects.filter(name=name)[:1])),
    "entity": Filter("Entity", _entity),
    "owner": Filter("Owner", _owner),
    "outcome": Filter("Outcome", figures.OUTCOMES.__getitem__),
    "state": Filter("State", {"open": Q(closed_at=None)}.__getitem__),
    "since": Filter("Began from", lambda day: Q(started_at__gte=_midnight(day))),
    "until": Filter("Began up to", lambda day: Q(started_at__lt=_midnight(day, 1))),
    "like": Filter("Verdicts on cases like", _like),
    "compared": Filter("Advised by", _compared),
    "took": Filter("Verdict within", _span, lambda place: span_name(int(place))),
}


def given_in(parameters: Mapping[str, object]) -> dict[str, str]:
    values = {name: storable(str(parameters.get(name, "")))[:1_000] for name in ("q", *FILTERS)}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def apply(cases: QuerySet[Case], given: Mapping[str, str]) -> QuerySet[Case]:
    for name, value in given.items():
        try:
            cases = cases if name == "q" else cases.filter(FILTERS[name].narrow(value))
        except (ValueError, LookupError, OverflowError):
            raise Invalid(f"The filter {name} does not know the value {value!r}.") from None
    return search.matching(cases, given.get("q", ""))

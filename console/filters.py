"""The filters that a queue's URL can carry. Each narrows the cases, and can say how."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta

from django.db.models import Q, QuerySet
from django.utils.functional import Promise
from django.utils.translation import gettext, gettext_lazy

from agents import record
from common.errors import Invalid
from common.text import storable
from console.words import word
from triage import figures, intrusions, search, sightings
from triage.models import Case, Queue, Source
from triage.vocabulary import Severity

# An entity's older cases are found by search.
SIGHTINGS = 2_000


@dataclass(frozen=True)
class Filter:
    label: str | Promise
    # Raises ValueError or LookupError for a value that it does not know.
    narrow: Callable[[str, Queue], Q]
    spell: Callable[[str], object] = str


def _severity(name: str, queue: Queue) -> Q:
    least = Severity[name.upper()]
    # The priority follows from the severity, and lets the queue's index do the work.
    return Q(severity__gte=least, priority__gte=3 * least)


def _midnight(day: str, later: int = 0) -> datetime:
    return datetime.combine(date.fromisoformat(day) + timedelta(days=later), time(), UTC)


def about(name: str, queues: Sequence[Queue]) -> Q:
    slots = (sightings.Slot(key, q.pk) for key in intrusions.names_of(name) for q in queues)
    return Q(pk__among=sightings.cases_in(slots, SIGHTINGS))


def _owner(name: str, queue: Queue) -> Q:
    if name in ("nobody", "somebody"):
        return Q(claimed_by__isnull=name == "nobody")
    return Q(claimed_by__isnull=False, claimed_by__username=name)


def _like(case_id: str, queue: Queue) -> Q:
    pattern = queue.cases.filter(pk=int(case_id)).values_list("pattern", flat=True).first()
    return Q(pattern=pattern or "", verdict_at__isnull=False)


def _compared(agent: str, queue: Queue) -> Q:
    records = record.against_people([queue])
    return Q(pk__among=[pk for each in records if each.agent == agent for pk in each.cases])


def _span(place: str, queue: Queue) -> Q:
    if not 1 <= int(place) <= len(figures.SPANS) + 1:
        raise ValueError(place)
    return figures.took(int(place))


def span_name(place: int) -> str:
    names = ["5 min", "15 min", "1 h", "4 h", "1 d"]
    return f"≤ {names[place - 1]}" if place <= len(names) else f"> {names[-1]}"


FILTERS = {
    "severity": Filter(gettext_lazy("At least"), _severity, word),
    "source": Filter(
        gettext_lazy("Source"), lambda name, _: Q(source__in=Source.objects.filter(name=name)[:1])
    ),
    "entity": Filter(gettext_lazy("Entity"), lambda name, queue: about(name, [queue])),
    "owner": Filter(gettext_lazy("Owner"), _owner),
    "outcome": Filter(gettext_lazy("Outcome"), lambda outcome, _: figures.OUTCOMES[outcome], word),
    "state": Filter(
        gettext_lazy("State"), lambda state, _: {"open": Q(closed_at=None)}[state], word
    ),
    "since": Filter(gettext_lazy("Began from"), lambda day, _: Q(started_at__gte=_midnight(day))),
    "until": Filter(
        gettext_lazy("Began up to"), lambda day, _: Q(started_at__lt=_midnight(day, 1))
    ),
    "like": Filter(gettext_lazy("Verdicts on cases like"), _like),
    "compared": Filter(gettext_lazy("Advised by"), _compared),
    "took": Filter(gettext_lazy("Verdict within"), _span, lambda place: span_name(int(place))),
}


def given_in(parameters: Mapping[str, object]) -> dict[str, str]:
    values = {name: storable(str(parameters.get(name, "")))[:1_000] for name in ("q", *FILTERS)}
    return {name: value.strip() for name, value in values.items() if value.strip()}


def apply(queue: Queue, given: Mapping[str, str]) -> QuerySet[Case]:
    cases = queue.cases.all()
    for name, value in given.items():
        try:
            cases = cases if name == "q" else cases.filter(FILTERS[name].narrow(value, queue))
        except (ValueError, LookupError, OverflowError):
            raise Invalid(
                gettext("The filter {name} does not know the value {value!r}.").format(
                    name=name, value=value
                )
            ) from None
    return search.matching(cases, given.get("q", ""))

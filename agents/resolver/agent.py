"""Answers "does the source say that this is over?".

Event time decides, not the order of arrival. It may not decide that the alert was noise, nor
whether a resolved case is allowed to close; that is for the gate.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agents.contracts import Agent
from agents.models import Status
from agents.resolver.contract import Resolution
from common.text import count
from triage.gate import Closer
from triage.models import Alert, Case
from triage.placing import covers
from triage.vocabulary import Entity, Guard, ReasonCode

# One re-fire may be bad luck. At the second, closing again would only hide an unsteady system.
FLAPPING_REFIRES = 2
# Clocks that are kept in time differ by less.
CLOCK_SKEW = timedelta(minutes=5)

# A source, and a series or an id of that source.
Name = tuple[str, str]


class Signal(NamedTuple):
    occurred_at: datetime
    id: int
    received_at: datetime
    is_resolved: bool
    source: str
    sender_id: str
    series: str
    entities: list[list[str]]

    @property
    def is_untimed(self) -> bool:
        return self.occurred_at == self.received_at

    @property
    def is_postdated(self) -> bool:
        return self.occurred_at > self.received_at + CLOCK_SKEW


def gather(cases: Sequence[Case]) -> dict[int, list[Signal]]:
    signals = defaultdict(list)
    if ids := [case.pk for case in cases if case.resolved_at]:
        columns = ["source__name" if name == "source" else name for name in Signal._fields]
        for case_id, *values in Alert.objects.filter(case__in=ids).values_list("case", *columns):
            signals[case_id].append(Signal(*values))
    return signals


def answer(signals: list[Signal]) -> Resolution:
    firing, refires = _follow(signals := _in_order(signals))
    if firing:
        return Resolution(
            status=Status.ABSTAINED,
            reason="still_firing",
            summary="The source has not resolved all that fired.",
            still_firing=firing,
            refires=refires,
        )
    last = next(signal for signal in reversed(signals) if signal.is_resolved)
    reason = (
        f"The source {last.source} said it was resolved at {last.occurred_at:%Y-%m-%d %H:%M} UTC."
    )
    closer = Closer(
        code=ReasonCode.SOURCE_RESOLVED,
        name=f"source:{last.source}",
        reason=reason,
        objection=Guard.FLAPPING if refires >= FLAPPING_REFIRES else None,
    )
    return Resolution(
        status=Status.ANSWERED,
        reason="source_resolved",
        summary=reason + (f" It fired again {count(refires, 'time')}." if refires else ""),
        still_firing=0,
        refires=refires,
        closers=(closer,),
    )


def _follow(signals: list[Signal]) -> tuple[int, int]:
    """How many things are left firing, and the most re-fires of one series."""
    # For each series, the latest firing under each of the sender's ids.
    live: dict[Name, dict[str, Signal]] = defaultdict(dict)
    series_of: dict[Name, set[Name]] = defaultdict(set)
    episodes: Counter[Name] = Counter()
    for signal in signals:
        series, sender = (signal.source, signal.series), (signal.source, signal.sender_id)
        if not signal.is_resolved:
            episodes[series] += not live[series]
            live[series][signal.sender_id] = signal
            if signal.sender_id:
                series_of[sender].add(series)
            continue
        # An id that has fired names what is resolved. Any other id only numbers the event.
        under_id = series_of.get(sender, set())
        if not under_id:
            live[series].clear()
        for each in [series] if series in under_id else under_id:
            fired = live[each].get(signal.sender_id)
            if fired and covers(_entities(signal), _entities(fired)):
                del live[each][signal.sender_id]
    return sum(map(len, live.values())), max(episodes.values(), default=1) - 1


def _in_order(signals: list[Signal]) -> list[Signal]:
    """By event time, unless the times are not all from one clock. Then arrival is all we know."""
    if len({(signal.is_untimed, signal.is_postdated) for signal in signals}) > 1:
        return sorted(signals, key=lambda signal: signal.id)
    return sorted(signals, key=lambda signal: (signal.occurred_at, signal.id))


def _entities(signal: Signal) -> list[Entity]:
    return [Entity(*pair) for pair in signal.entities]


RESOLVER = Agent("resolver", "Does the source say that this is over?", Resolution, gather, answer)

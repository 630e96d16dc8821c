"""The random draw, and the count of the automatic closes that it is drawn from."""

from collections import Counter
from collections.abc import Iterator
from datetime import UTC, date, datetime

from django.utils.crypto import salted_hmac

from common import bulk, clock
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from triage.models import Audit, Case, Closings
from triage.placing import hour_of


class Sample:
    """The changes that one batch of judgements makes to the sample."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, date | None, str, float]] = Counter()
        self._added: list[Case] = []
        self._removed: dict[int, Case] = {}

    def add(self, case: Case, chance: float) -> None:
        """The case has just closed. If it had closed before, it is drawn again."""
        self.remove(case)
        case.sampled_closer, case.sampled_on = case.closer, clock.now().date()
        case.audit_chance, case.closings = chance, case.closings + 1
        self._count(case, 1)
        self._added.append(case)

    def remove(self, case: Case) -> None:
        """The gate has thought better of its close, so the case is hidden from nobody."""
        if case.sampled_closer:
            self._count(case, -1)
            case.sampled_closer, case.sampled_on, case.audit_chance = "", None, 0
            self._removed[case.pk] = case

    def draw(self) -> list[trail.Draft]:
        bulk.add_up(Closings, ["queue", "day", "closer", "chance"], "cases", self._counts)
        entries = []
        if self._removed:
            moot = Audit.objects.filter(case__in=list(self._removed), answered_at=None)
            for case_id in moot.values_list("case", flat=True):
                entries.append(lifecycle.entry(Event.AUDIT_DROPPED, self._removed[case_id]))
            moot.delete()
        audits = Audit.objects.bulk_create(_draw(self._added))
        drawn = [audit.case for audit in audits]
        return entries + [
            lifecycle.entry(Event.AUDIT_DRAWN, c, chance=c.audit_chance) for c in drawn
        ]

    def _count(self, case: Case, change: int) -> None:
        self._counts[case.queue_id, case.sampled_on, case.sampled_closer, case.audit_chance] += (
            change
        )


def lot(name: str) -> float:
    """Uniform in [0, 1). Keyed with the desk's secret, so a sender cannot foresee it."""
    return int.from_bytes(salted_hmac("audit", name, algorithm="sha256").digest()[:6]) / 2**48


def _draw(closed: list[Case]) -> Iterator[Audit]:
    """A quick answer ends a case early, and the rest of its hour starts another case.

    That one is audited too, once it is whole. Otherwise an alert late in an hour would be checked
    far less often than the chance says.
    """
    if not closed:
        return
    now = clock.now()
    start, end = (datetime.fromtimestamp((hour_of(now) + n) * 3600, UTC) for n in (0, 1))
    answered = Audit.objects.filter(
        queue__in={case.queue_id for case in closed}, drawn_at__gte=start, answered_at__isnull=False
    )
    cut_short = {
        (key, hour_of(at)) for key, at in answered.values_list("case__key", "case__last_seen")
    }
    for case in closed:
        goes_on = (case.key, hour_of(case.first_seen)) in cut_short and not case.resolved_at
        if goes_on or lot(f"case {case.pk}, close {case.closings}") < case.audit_chance:
            yield Audit(
                case=case,
                queue_id=case.queue_id,
                closer=case.closer,
                reason=case.reason,
                chance=case.audit_chance,
                drawn_at=now,
                ready_at=end if goes_on else now,
            )

from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import QuerySet

from common import bulk, clock
from common.models import Heartbeat, Lane
from common.prepared import prepared

BEAT_SECONDS = 5.0
# Long enough for a worker to restart unnoticed, short enough to notice within a minute.
SILENCE = timedelta(seconds=30)


def beat(lane: Lane) -> None:
    row = (lane.value, clock.now())
    bulk.insert(
        Heartbeat, ["lane", "at"], [row], on_conflict="(lane) DO UPDATE SET at = excluded.at"
    )


def lanes() -> list[Lane]:
    """Those that a desk with this process's settings needs."""
    return [lane for lane in Lane if lane != Lane.MODEL or settings.MODEL_KEY]


def alive() -> set[str]:
    # After the clock is set back, the last beat of a dead worker lies in the future.
    return set(_beating(clock.now() - SILENCE, clock.now() + SILENCE))


@prepared
def _beating(since: datetime, until: datetime) -> QuerySet[Heartbeat, str]:
    return Heartbeat.objects.filter(at__gte=since, at__lte=until).values_list("lane", flat=True)


def silent_lanes() -> list[str]:
    return sorted({lane.value for lane in lanes()} - alive())

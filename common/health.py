from datetime import timedelta

from django.conf import settings

from common import bulk, clock
from common.models import Heartbeat, Lane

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
    beating = Heartbeat.objects.filter(at__range=(clock.now() - SILENCE, clock.now() + SILENCE))
    return set(beating.values_list("lane", flat=True))


def silent_lanes() -> list[str]:
    return sorted({lane.value for lane in lanes()} - alive())

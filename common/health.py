from datetime import timedelta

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


def silent_lanes() -> list[str]:
    alive = Heartbeat.objects.filter(at__gte=clock.now() - SILENCE).values_list("lane", flat=True)
    return sorted(set(Lane.values) - set(alive))

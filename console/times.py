"""Times and lengths of time, in words."""

from datetime import datetime, timedelta

from common import clock


def span(length: timedelta) -> str:
    seconds = abs(length.total_seconds())
    for unit, size, least in ("d", 86_400, 2), ("h", 3_600, 1), ("min", 60, 1):
        if seconds >= size * least:
            return f"{round(seconds / size)} {unit}"
    return f"{round(seconds)} s"


def ago_or_ahead(moment: datetime) -> str:
    gap = clock.now() - moment
    if gap < timedelta(0):
        return f"in {span(gap)}"
    return "just now" if gap < timedelta(seconds=45) else f"{span(gap)} ago"


def left(deadline: datetime) -> str:
    gap = deadline - clock.now()
    return f"{span(gap)} left" if gap > timedelta(0) else f"{span(gap)} late"

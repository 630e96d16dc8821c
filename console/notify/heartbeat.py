"""Tells an outside monitor that triage is alive. Its silence is the alarm."""

import logging
from datetime import timedelta

from django.conf import settings

from common import clock, health
from triage import grouping
from triage.models import Case
from triage.vocabulary import State

logger = logging.getLogger(__name__)

STALLED_AFTER = timedelta(minutes=2)


def is_stalled() -> bool:
    long_ago = clock.now() - STALLED_AFTER
    oldest = grouping.ungrouped().order_by("pk").values_list("received_at", flat=True).first()
    return (
        bool(health.silent_lanes())
        or (oldest is not None and oldest < long_ago)
        or Case.objects.filter(state=State.NEW, due_at__lt=long_ago).exists()
    )


def beat() -> None:
    if settings.HEARTBEAT_URL and not is_stalled():
        from common import outbound

        try:
            outbound.request("GET", settings.HEARTBEAT_URL)
        except (outbound.NotSent, outbound.NoAnswer) as error:
            logger.warning("The heartbeat did not get through: %s.", error)

"""One lane's Celery worker, with the scheduler for that lane's sweeps."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from functools import partial

from django.db import close_old_connections

from common import health, memory, wake, writes
from common.models import Lane
from watchdesk.celery import SWEEPS, app

logger = logging.getLogger(__name__)

# Triage has one thread for each of its sweeps. The others have as many as their tasks may use.
THREADS = {Lane.TRIAGE: 6, Lane.OUTBOUND: 23, Lane.MODEL: 8}
# These enforce no deadline, and rest while nothing is written. The heartbeat is a write, so a retry
# or a lease that comes due in a quiet spell waits no longer than one beat.
AFTER_WRITES = {
    "agents.follow_proposals",
    "agents.look_up",
    "agents.route",
    "agents.triage",
    "approvals.execute",
    "console.deliver",
    "console.notify",
    "trail.seal",
    "triage.index",
}
# The workers beat together and between two sweeps, so that all their beats rouse each sweep once.
BEAT_OFFSET_SECONDS = 0.25


def run(lane: Lane) -> None:
    """Work until SIGTERM or SIGINT, then finish what is in hand."""
    wake.broker.tasks = {name for name, sweep in SWEEPS.items() if sweep.lane == lane}
    app.set_default()
    worker = app.WorkController(
        hostname=f"{lane}-{os.getpid()}@watchdesk",
        pool="threads",
        concurrency=THREADS[lane],
        queues=[lane.value],
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    )
    for stop in signal.SIGTERM, signal.SIGINT:
        signal.signal(stop, _stop)
    for name in wake.broker.tasks:
        _repeat(partial(_sweep, name, writes.Watch()), SWEEPS[name].every_seconds)
    _repeat(partial(_beat, lane), health.BEAT_SECONDS, offset=BEAT_OFFSET_SECONDS)
    memory.stay_level()
    worker.start()


def _stop(*_: object) -> None:
    if not wake.stopping.is_set():
        wake.stopping.set()
        # This thread only waits for messages. Celery catches this, and lets running tasks finish.
        sys.exit(0)


def _sweep(name: str, watch: writes.Watch) -> None:
    if name in AFTER_WRITES and not watch.has_news():
        return
    # With the broker away, the scheduler does the work itself: deadlines must not wait for Redis.
    if not wake.send(name):
        app.tasks[name]()


def _beat(lane: Lane) -> None:
    close_old_connections()
    health.beat(lane)


def _repeat(job: Callable[[], None], every_seconds: float, *, offset: float = 0) -> None:
    """On a grid that a machine's workers share. To wake costs an idle desk more than to look."""

    def loop() -> None:
        while not wake.stopping.is_set():
            try:
                job()
            except Exception:
                logger.exception("A sweep failed, and will run again.")
            wake.stopping.wait(every_seconds - (time.monotonic() - offset) % every_seconds)

    threading.Thread(target=loop, daemon=True).start()

"""Celery only wakes workers. The work itself is in the database, where a sweep also finds it."""

import logging
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.utils.module_loading import import_string

if TYPE_CHECKING:
    from celery import Celery

logger = logging.getLogger(__name__)

# A storm of requests needs one message, not one each. The woken task drains all that is waiting.
QUIET_SECONDS = 0.2
# While the broker is down, requests must not each wait for its time-out.
BACK_OFF_SECONDS = 5.0


@dataclass
class Broker:
    # The tasks that this process runs. With no Redis, a message can reach no others.
    tasks: Collection[str] = ()
    down_until: float = 0.0


broker = Broker()
# Set when this worker is told to stop. A task that loops should end after the piece in hand.
stopping = threading.Event()
_last_sent: dict[str, float] = {}


def repeat(step: Callable[[], bool], *, threads: threading.Semaphore, pause: float = 0) -> None:
    """Run `step` until it finds no work. With all of `threads` at it already, do nothing, so that
    one task that hangs can never take the threads of the others.
    """
    if threads.acquire(blocking=False):
        try:
            while not stopping.is_set() and step():
                time.sleep(pause)
        finally:
            threads.release()


def wake(task: str) -> None:
    """Once this transaction commits, tell a worker that `task` has work. Never raises."""
    if settings.REDIS_URL or task in broker.tasks:
        transaction.on_commit(lambda: _send_unless_just_sent(task))


def send(task: str) -> bool:
    """Send `task` now, and say whether the broker took it."""
    if time.monotonic() < broker.down_until:
        return False
    try:
        _app().send_task(task, retry=False)
    except Exception as error:
        broker.down_until = time.monotonic() + BACK_OFF_SECONDS
        logger.warning("The broker is unreachable (%s). Sweeps carry on without it.", error)
        return False
    return True


def _send_unless_just_sent(task: str) -> None:
    if time.monotonic() - _last_sent.get(task, 0.0) >= QUIET_SECONDS:
        _last_sent[task] = time.monotonic()
        send(task)


@cache
def _app() -> Celery:
    app: Celery = import_string(settings.CELERY_APP)
    return app

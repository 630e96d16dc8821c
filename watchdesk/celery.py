"""The Celery app, and which worker runs each task how often."""

from typing import Any, NamedTuple

from celery import Celery, Task
from django.conf import settings
from django.db import close_old_connections, connection

from common.models import Lane
from common.text import key_of


class Sweep(NamedTuple):
    lane: Lane
    every_seconds: float


# Each task finds its own work in the database, so running it on a timer is all the recovery
# that a lost message needs. With no Redis, the timer is also how new work is noticed.
SWEEPS = {
    "agents.triage": Sweep(Lane.TRIAGE, 0.5),
    "agents.release_late": Sweep(Lane.TRIAGE, 10),
    "approvals.enforce_deadlines": Sweep(Lane.TRIAGE, 1),
    "triage.keep_time": Sweep(Lane.TRIAGE, 2),
    "triage.watch_sources": Sweep(Lane.TRIAGE, 5),
    "trail.seal": Sweep(Lane.TRIAGE, 2),
    "console.notify": Sweep(Lane.OUTBOUND, 1),
    "console.deliver": Sweep(Lane.OUTBOUND, 1),
    "triage.index": Sweep(Lane.OUTBOUND, 5),
    "triage.refresh_statistics": Sweep(Lane.OUTBOUND, 10),
    "watchdesk.erase_expired": Sweep(Lane.OUTBOUND, 3600),
    "console.heartbeat": Sweep(Lane.OUTBOUND, 30),
    "agents.route": Sweep(Lane.OUTBOUND, 1),
    "approvals.execute": Sweep(Lane.OUTBOUND, 1),
    "agents.look_up": Sweep(Lane.OUTBOUND, 1),
    "agents.forget_lookups": Sweep(Lane.OUTBOUND, 3600),
    "agents.list_tools": Sweep(Lane.OUTBOUND, 5),
    "agents.index_runbooks": Sweep(Lane.OUTBOUND, 5),
    "agents.work": Sweep(Lane.MODEL, 0.5),
    "agents.follow_proposals": Sweep(Lane.MODEL, 2),
}


class DatabaseTask(Task):  # type: ignore[type-arg]
    """Treats connections as a request does. Celery's own Django hook reconnects for each task."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        close_old_connections()
        result = super().__call__(*args, **kwargs)
        # Any write outdates a thread's cached pages. Kept, they would add up over all the threads.
        if connection.vendor == "sqlite" and connection.connection:
            connection.connection.execute("PRAGMA shrink_memory")
        return result


def _broker() -> dict[str, Any]:
    if not settings.REDIS_URL:
        return {
            "broker_url": "memory://localhost",
            "broker_transport": "watchdesk.local_broker:Transport",
        }
    database = settings.DATABASES["default"]
    return {
        "broker_url": settings.REDIS_URL,
        "broker_transport_options": {
            # Desks that share a Redis must not take each other's wake-ups.
            "global_keyprefix": f"watchdesk:{key_of(database['NAME'])[:12]}:",
            "socket_connect_timeout": 0.5,
            "socket_timeout": 2,
            "max_retries": 0,
        },
    }


app = Celery("watchdesk", task_cls=DatabaseTask, fixups=[])
app.conf.update(
    **_broker(),
    imports=[f"{name}.tasks" for name in "agents approvals console trail triage watchdesk".split()],
    task_routes={name: {"queue": sweep.lane.value} for name, sweep in SWEEPS.items()},
    task_ignore_result=True,
    broker_connection_max_retries=None,
    broker_connection_retry_on_startup=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=0,
)

from typing import Any

from ninja import Router, Schema

from accounts.tokens import TokenRequest
from common.api import Body
from triage import autonomy, misses, rights

router = Router(tags=["automatic closing"])


class SwitchesIn(Body):
    learned_closing: bool | None = None
    closing_stopped: bool | None = None


class SwitchesOut(Schema):
    learned_closing: bool
    closing_stopped: bool


class MissesOut(Schema):
    closed: int
    answered: int
    waiting: int
    found: int
    known: int
    caught: int
    estimate: int | None
    interval: tuple[int, int]
    share: float | None
    share_interval: tuple[float, float] | None


class ReportOut(Schema):
    days: int
    whole: MissesOut
    by_closer: dict[str, MissesOut]


@router.post("/queues/{name}/closing", response=SwitchesOut)
def set_switches(request: TokenRequest, name: str, body: SwitchesIn) -> Any:
    """For the queue's supervisors. A switch that is left out stays as it is."""
    queue = rights.queue_named(request.auth, name)
    for which, on in body.model_dump(exclude_none=True).items():
        autonomy.switch(queue, autonomy.Switch(which), on, actor=request.auth)
    queue.refresh_from_db()
    return queue


@router.get("/queues/{name}/misses", response=ReportOut)
def get_misses(request: TokenRequest, name: str) -> dict[str, Any]:
    """`estimate` and `share` are null while there are too few audits."""
    report = misses.Report(rights.queue_named(request.auth, name))
    return {"days": misses.PERIOD_DAYS, "whole": report.whole, "by_closer": report.by_closer}

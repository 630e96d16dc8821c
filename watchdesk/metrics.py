"""Prometheus metrics. They are read from the database, so any web process gives the same."""

from collections.abc import Iterator, Mapping

from django.conf import settings
from django.db import InterfaceError, OperationalError
from django.db.models import Count, Sum
from django.http import HttpRequest, HttpResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from approvals.models import IS_LIVE, LIVE, Proposal
from common import clock, health
from common.models import Heartbeat
from console.models import Delivery
from trail import chain
from triage.models import Case, DeadLetter, Figure, Intake, Queue, Source
from watchdesk import backlog
from watchdesk.api import database_away, refuse


@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    # A token of its own, which needs no database and opens nothing else.
    if not settings.METRICS_TOKEN:
        return refuse(404, "Metrics are off. Set WATCHDESK_METRICS_TOKEN.")
    sent = request.headers.get("Authorization", "")
    if not constant_time_compare(sent, f"Bearer {settings.METRICS_TOKEN}"):
        detail = "Send WATCHDESK_METRICS_TOKEN as `Authorization: Bearer TOKEN`."
        return refuse(401, detail, WWW_Authenticate="Bearer")
    try:
        return HttpResponse(generate_latest(Desk()), content_type=CONTENT_TYPE_LATEST)
    except (InterfaceError, OperationalError) as error:
        return database_away(request, error)


class Desk(Collector):
    def collect(self) -> Iterator[Metric]:
        yield from _workers()
        yield from _queues()
        yield from _faults()


def _workers() -> Iterator[Metric]:
    stages, alive = backlog.stages(), health.alive()
    lanes = sorted({lane.value for lane in health.lanes()} | alive)
    stalled = {stage.lane for stage in backlog.stalled(stages)}
    up = {lane: lane in alive for lane in lanes}
    yield _family("worker_up", "Heard from within 30 seconds.", "lane", up)
    silences = {h.lane: (clock.now() - h.at).total_seconds() for h in Heartbeat.objects.all()}
    yield _family("worker_silence_seconds", "Since it was last heard from.", "lane", silences)
    stuck = {lane: lane in stalled for lane in lanes}
    yield _family("worker_stalled", "Work has been due for two minutes.", "lane", stuck)
    waiting = {stage.name: stage.waiting for stage in stages}
    yield _family("backlog", "Work that is due.", "stage", waiting)
    lags = {stage.name: stage.lag_seconds for stage in stages}
    yield _family("lag_seconds", "How long the oldest work has been due.", "stage", lags)
    overdue = {kind: waiting[f"{kind}_deadlines"] for kind in ("case", "proposal")}
    yield _family("overdue_deadlines", "Passed, and not yet acted on.", "kind", overdue)


def _queues() -> Iterator[Metric]:
    names = dict(Queue.objects.filter(is_active=True).values_list("pk", "name"))
    unclosed = Figure.objects.filter(is_open=True).values_list("queue").annotate(n=Sum("cases"))
    late = Case.objects.filter(is_late=True).values_list("queue").annotate(n=Count("*"))
    alerts = Intake.objects.values_list("queue").annotate(n=Sum("alerts"))
    for name, meaning, counts in (
        ("open_cases", "Cases that are not closed.", dict(unclosed)),
        ("late_cases", "Cases that nobody took up in time.", dict(late)),
        ("alerts_total", "Alerts put into cases.", dict(alerts)),
    ):
        yield _family(name, meaning, "queue", {q: counts.get(pk, 0) for pk, q in names.items()})
    live = Proposal.objects.filter(IS_LIVE).values_list("state").annotate(n=Count("*"))
    states = dict.fromkeys(LIVE, 0) | dict(live)
    yield _family("proposals", "Proposals that are not settled.", "state", states)


def _faults() -> Iterator[Metric]:
    dead = {
        "alert": DeadLetter.objects.filter(settled_at=None).count(),
        "notification": Delivery.objects.filter(due_at=None).count(),
    }
    yield _family("dead_letters", "Waiting for a person to retry or dismiss.", "kind", dead)
    silent = dict(Source.objects.filter(is_active=True).values_list("name", "is_silent"))
    yield _family("source_silent", "It has sent nothing for too long.", "source", silent)
    yield GaugeMetricFamily("watchdesk_trail_position", "Entries sealed.", value=chain.end()[0])


def _family(name: str, meaning: str, label: str, values: Mapping[str, float]) -> Metric:
    kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
    family = kind(f"watchdesk_{name}", meaning, labels=[label])
    for key, value in values.items():
        family.add_metric([key], value)
    return family

"""Times intake. Watchdesk's clock stops when each alert is stored, in a case, and judged."""

import time
from collections.abc import Callable, Iterator
from itertools import islice
from typing import NamedTuple

from benchmarks import alerta, traffic
from benchmarks.harness import Desk, Server, request, send


class Work(NamedTuple):
    name: str
    alerts: Callable[[], Iterator[traffic.Sent]]
    is_batched: bool
    target: int
    # About ten seconds' worth for each product.
    ours: int
    theirs: int


class Result(NamedTuple):
    per_second: float
    cpu_seconds_a_thousand: float
    bytes_an_alert: float
    megabytes: float
    sent: int
    stored: int


WORKS = [
    Work("One alert a POST, repeats", traffic.repeats, False, 10, 15_000, 800),
    Work("One alert a POST, all distinct", traffic.distinct, False, 5, 8_000, 800),
    Work("Alertmanager bodies of 100, repeats", traffic.repeats, True, 20, 80_000, 3_200),
    Work("Alertmanager bodies of 100, all distinct", traffic.distinct, True, 5, 24_000, 3_200),
]


def of_watchdesk(desk: Desk, work: Work) -> Result:
    alerts = list(islice(work.alerts(), work.ours))
    bodies = (
        traffic.alertmanager_bodies(alerts)
        if work.is_batched
        else map(traffic.for_watchdesk, alerts)
    )
    requests = list(map(desk.poster("prom" if work.is_batched else "feed"), bodies))
    return _timed(
        desk,
        requests,
        len(alerts),
        desk.wait_until_judged,
        lambda: int(desk.sql("SELECT coalesce(sum(alert_count), 0) FROM triage_case")),
    )


def of_alerta(server: Server, work: Work) -> Result:
    alerts = list(islice(work.alerts(), work.theirs))
    bodies = (
        traffic.alertmanager_bodies(alerts) if work.is_batched else map(traffic.for_alerta, alerts)
    )
    path = "/webhooks/prometheus" if work.is_batched else "/alert"
    requests = [request(path, alerta.AUTHORIZATION, body) for body in bodies]
    return _timed(server, requests, len(alerts), lambda: None, lambda: alerta.stored(server))


def _timed(
    server: Server,
    requests: list[bytes],
    alerts: int,
    finish: Callable[[], None],
    stored: Callable[[], int],
) -> Result:
    before, size, cpu = stored(), server.stored_bytes(), server.cpu_seconds()
    started = time.perf_counter()
    send(server.port, requests)
    finish()
    seconds, cpu = time.perf_counter() - started, server.cpu_seconds() - cpu
    grown = server.stored_bytes() - size
    return Result(
        alerts / seconds,
        1000 * cpu / alerts,
        grown / alerts,
        server.megabytes(),
        alerts,
        stored() - before,
    )

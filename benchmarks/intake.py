"""Times intake. Watchdesk's clock stops when each alert is stored, in a case, and judged."""

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import NamedTuple

from benchmarks import alerta, traffic
from benchmarks.harness import Desk, Server, request, send


class Work(NamedTuple):
    name: str
    alerts: Callable[[], Iterator[traffic.Sent]]
    is_batched: bool
    target: int
    # Five to ten seconds' worth for each product.
    ours: int
    theirs: int


class Result(NamedTuple):
    per_second: float
    cpu_seconds_a_thousand: float
    bytes_an_alert: float
    megabytes: float
    sent: int
    stored: int


# Untimed, so that neither product is timed while it loads its code.
WARM_UP = 400
WORKS = [
    Work("One alert a POST, repeats", traffic.repeats, False, 10, 15_000, 800),
    Work("One alert a POST, all distinct", traffic.distinct, False, 5, 8_000, 800),
    Work("Alertmanager bodies of 100, repeats", traffic.repeats, True, 20, 80_000, 3_200),
    Work("Alertmanager bodies of 100, all distinct", traffic.distinct, True, 5, 24_000, 3_200),
]


def of_watchdesk(desk: Desk, work: Work) -> Result:
    post = desk.poster("prom" if work.is_batched else "feed")
    return _timed(
        desk,
        work,
        work.ours,
        lambda alerts: list(map(post, _bodies(work, alerts, traffic.for_watchdesk))),
        desk.wait_until_judged,
        lambda: int(desk.sql("SELECT coalesce(sum(alert_count), 0) FROM triage_case")),
    )


def of_alerta(server: Server, work: Work) -> Result:
    path = "/webhooks/prometheus" if work.is_batched else "/alert"
    post = partial(request, path, alerta.AUTHORIZATION)
    return _timed(
        server,
        work,
        work.theirs,
        lambda alerts: list(map(post, _bodies(work, alerts, traffic.for_alerta))),
        lambda: None,
        lambda: alerta.stored(server),
    )


def _bodies(
    work: Work, alerts: list[traffic.Sent], single: Callable[[traffic.Sent], object]
) -> Iterable[object]:
    return traffic.alertmanager_bodies(alerts) if work.is_batched else map(single, alerts)


def _timed(
    server: Server,
    work: Work,
    alerts: int,
    prepare: Callable[[list[traffic.Sent]], list[bytes]],
    finish: Callable[[], None],
    stored: Callable[[], int],
) -> Result:
    warm_up = list(islice(traffic.distinct(9), WARM_UP))
    if work.alerts is traffic.repeats:
        # So that every timed alert is a repeat, however many each product is sent.
        warm_up += dict.fromkeys(islice(traffic.repeats(), alerts))
    send(server.port, prepare(warm_up))
    finish()
    requests = prepare(list(islice(work.alerts(), alerts)))
    before, size, cpu = stored(), server.stored_bytes(), server.cpu_seconds()
    started = time.perf_counter()
    send(server.port, requests)
    finish()
    seconds = time.perf_counter() - started
    if isinstance(server, Desk):
        server.wait_until_indexed()
    cpu, grown = server.cpu_seconds() - cpu, server.stored_bytes() - size
    return Result(
        alerts / seconds,
        1000 * cpu / alerts,
        grown / alerts,
        server.megabytes(),
        alerts,
        stored() - before,
    )

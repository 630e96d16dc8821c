"""How a desk behaves at rest, in a storm, over time, under the keys, and spread out.

python -m benchmarks.strain rest|storm|soak|keys|spread [--scaled] [--rate N] [--minutes N]
"""

import argparse
import shutil
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from itertools import islice

from benchmarks import filling, traffic
from benchmarks.harness import CONFIG, WEB_WORKERS, Desk, milliseconds, p95, scratch_desk, send

REST_SECONDS, STORM_SECONDS, KEYS = 20, 20, 200
CASES = "SELECT key, state, alert_count, title, severity FROM triage_case"
KEY_TO_NEXT = """() => new Promise(done => {
    const began = performance.now();
    document.addEventListener("htmx:afterSettle", function painted({ detail }) {
        if (detail.target.id !== "pane") return;
        document.removeEventListener("htmx:afterSettle", painted);
        requestAnimationFrame(() => done(performance.now() - began));
    });
    document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "n", bubbles: true }));
})"""


def rest(desk: Desk, options: argparse.Namespace) -> Iterator[str]:
    yield f"Ready in {desk.start(workers=1):.1f} s."
    time.sleep(10)
    before = desk.cpu_seconds(with_database=False)
    time.sleep(REST_SECONDS)
    used = (desk.cpu_seconds(with_database=False) - before) / REST_SECONDS
    yield f"At rest: {desk.megabytes():.0f} MB, and {used:.1%} of a core."


def storm(desk: Desk, options: argparse.Namespace) -> Iterator[str]:
    brief = CONFIG["actions"][0] | {"approval": {"steps": [{"group": "s", "within": "3s"}]}}
    desk.apply({"actions": [brief]})
    desk.start(WEB_WORKERS if options.scaled else 1)
    ana, urgent = desk.signed_in("ana"), desk.poster("other")
    alerts = list(islice(getattr(traffic, options.alerts)(), options.rate * STORM_SECONDS))
    bodies = (
        traffic.alertmanager_bodies(alerts)
        if options.batched
        else map(traffic.for_watchdesk, alerts)
    )
    requests = list(map(desk.poster("prom" if options.batched else "feed"), bodies))
    arrivals: list[float] = []
    pages, proposals = [], []
    with ThreadPoolExecutor() as pool:
        sending = pool.submit(send, desk.port, requests, per_second=len(requests) / STORM_SECONDS)
        while not sending.done():
            name, began = f"urgent-{len(arrivals)}-", time.perf_counter()
            send(desk.port, [urgent({"title": "Breach", "host": name, "severity": "critical"})])
            while not ana.get(f"/api/v1/cases?state=open&q={name}").json()["items"]:
                time.sleep(0.05)
            arrivals.append(time.perf_counter() - began)
            proposals.append(
                ana.post("/api/v1/proposals", json={"action": "act", "reason": "."}).json()
            )
            for _ in range(4):
                pages += milliseconds(partial(ana.get, "/queues/main/"), 1)
                time.sleep(0.2)
    time.sleep(5)
    lateness = [
        _expired_at(desk, each["id"]) - datetime.fromisoformat(each["deadline"])
        for each in proposals
    ]
    yield f"{options.rate:,} alerts a second for {STORM_SECONDS} s; refused: {sending.result()}."
    yield f"Queue page, p95 of {len(pages)}: {p95(pages):.0f} ms."
    yield f"A critical alert until in its queue, worst of {len(arrivals)}: {max(arrivals):.1f} s."
    yield f"Worst of {len(lateness)} deadlines: {max(lateness).total_seconds():.1f} s late."


def soak(desk: Desk, options: argparse.Namespace) -> Iterator[str]:
    desk.start(workers=1)
    ana, post = desk.signed_in("ana"), desk.poster("feed")
    mixed = (
        each for pair in zip(traffic.repeats(), traffic.distinct(), strict=False) for each in pair
    )
    for minute in range(1, options.minutes + 1):
        for _ in range(6):
            alerts = map(traffic.for_watchdesk, islice(mixed, 10 * options.rate))
            assert not send(desk.port, list(map(post, alerts)), per_second=options.rate)
            (case,) = ana.get("/api/v1/cases?state=open&limit=1").json()["items"]
            ana.post(f"/api/v1/cases/{case['id']}/verdict", json={"verdict": "noise"})
            for path in "/queues/main/", "/dashboard/main/":
                ana.get(path).raise_for_status()
        if minute == 1 or minute % 5 == 0:
            # A library's pages count for less while another program has them open too.
            usage = [each.memory_info() for each in desk.family()]
            heaps = sum(each.rss - each.shared for each in usage) / 1e6
            yield f"Minute {minute}: {desk.megabytes():.0f} MB, {heaps:.0f} without libraries."


def keys(desk: Desk, options: argparse.Namespace) -> Iterator[str]:
    from playwright.sync_api import sync_playwright

    desk.start()
    filling.seed(desk)
    ana, post = desk.signed_in("ana"), desk.poster("feed")
    stream = [post(traffic.for_watchdesk(each)) for each in islice(traffic.distinct(2), 10 * KEYS)]
    with sync_playwright() as playwright, ThreadPoolExecutor() as pool:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        page, url = browser.new_page(viewport={"width": 1400, "height": 900}), str(ana.base_url)
        page.context.add_cookies(
            [{"name": k, "value": v, "url": url} for k, v in ana.cookies.items()]
        )
        page.goto(f"{url}/queues/main/")
        pool.submit(send, desk.port, stream, per_second=20)
        times = []
        for _ in range(KEYS):
            page.wait_for_timeout(400)
            times.append(page.evaluate(KEY_TO_NEXT))
    yield f"Key to next case: median {statistics.median(times):.0f} ms, p95 {p95(times):.0f} ms."


def spread(desk: Desk, options: argparse.Namespace) -> Iterator[str]:
    """The same alerts, in the same order, to one process of each kind and to many."""
    rows = [
        traffic.for_watchdesk(each._replace(severity="info" if len(each.title) % 2 else "minor"))
        | {"time": 1_700_000_000 + n, "id": str(n)}
        for n, each in enumerate(islice(traffic.repeats(), 40_000))
    ]
    outcomes = []
    with scratch_desk(scaled=True) as wide:
        desk.start(workers=1)
        wide.start(workers=2)
        for _ in range(3):
            wide.spawn("worker", "triage")
        for each in desk, wide:
            post = each.poster("feed")
            for at in range(0, len(rows), 50):
                assert not send(each.port, [post(rows[at : at + 50])])
            each.wait_until_judged()
            outcomes.append(sorted(each.rows(CASES)))
    same = "the same" if outcomes[0] == outcomes[1] else "NOT the same"
    yield f"{len(rows):,} alerts made {len(outcomes[0]):,} and {len(outcomes[1]):,} cases: {same}."


def _expired_at(desk: Desk, proposal_id: int) -> datetime:
    expiry = f"proposal_id = {proposal_id} AND event = 'proposal.expired'"
    at = desk.sql(f"SELECT at FROM trail_entry WHERE {expiry}")
    return at if isinstance(at, datetime) else datetime.fromisoformat(at).replace(tzinfo=UTC)


def main() -> None:
    trials = {each.__name__: each for each in (rest, storm, soak, keys, spread)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trial", choices=trials)
    parser.add_argument("--scaled", action="store_true")
    parser.add_argument("--rate", type=int, default=50, help="alerts a second")
    parser.add_argument("--alerts", choices=["repeats", "distinct"], default="distinct")
    parser.add_argument("--batched", action="store_true", help="in Alertmanager bodies of 100")
    parser.add_argument("--minutes", type=int, default=30)
    options = parser.parse_args()
    with scratch_desk(scaled=options.scaled) as desk:
        for line in trials[options.trial](desk, options):
            print(line, flush=True)


if __name__ == "__main__":
    main()

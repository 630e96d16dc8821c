"""Times each command, API call and page on a scratch desk of a given size, over loopback.

    python -m benchmarks.timings --cases 100000 [--postgresql URL --redis URL]

The database at URL must be empty. It is left filled.
"""

import argparse
import csv
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from random import Random

import httpx2

REPEATS = 21
CONNECTIONS = 8
WORDS = (
    "disk fan login scan proxy token backup kernel queue cache mail dns ldap vpn cron sudo".split()
)
CONFIG = {
    "users": [{"name": "ana", "groups": ["a"]}, {"name": "sam", "groups": ["s"]}],
    "queues": [{"name": "main", "analysts": ["a"], "supervisors": ["s"], "front_desk": True}],
    "sources": [{"name": "feed", "format": "generic", "queue": "main"}],
    "rules": [
        {
            "name": "low",
            "queue": "main",
            "when": 'severity == "low"',
            "owner": "sam",
            "rationale": "For the benchmark.",
            "review_by": "2999-01-01",
        }
    ],
    "actions": [
        {"name": "act", "queue": "main", "effect": "Nothing", "http": {"url": "http://127.0.0.1:9"}}
    ],
}


def report(name: str, figure: str) -> None:
    print(f"| {name} | {figure} |", flush=True)


def median(name: str, job: Callable[[], httpx2.Response]) -> None:
    times = []
    for _ in range(REPEATS):
        started = time.perf_counter()
        job().raise_for_status()
        times.append(time.perf_counter() - started)
    report(name, f"{statistics.median(times) * 1000:.0f} ms")


def watchdesk(*arguments: object, timed: str = "") -> str:
    started = time.perf_counter()
    command = [sys.executable, "-m", "watchdesk", *map(str, arguments)]
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    if timed:
        report(timed, f"{time.perf_counter() - started:.1f} s")
    return output.strip()


def write_distinct_alerts(path: Path, number: int) -> None:
    """One case each: 4,096 titles on 2,000 hosts, a few seconds apart, ending now."""
    random, seen = Random(1), set[tuple[str, str]]()
    with path.open("w") as file:
        writer = csv.writer(file)
        writer.writerow(["time", "title", "host", "severity"])
        while len(seen) < number:
            pair = (" ".join(random.choices(WORDS, k=3)), f"host-{random.randrange(2000)}")
            if pair not in seen:
                seen.add(pair)
                severity = random.choice(["low", "medium", "high"])
                writer.writerow([int(time.time()) - 2 * (number - len(seen)), *pair, severity])


@contextmanager
def running() -> Iterator[int]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    started = time.perf_counter()
    command = [sys.executable, "-m", "watchdesk", "up", "--port", str(port)]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        assert process.stdout
        process.stdout.readline()
        report("`up`, until ready", f"{time.perf_counter() - started:.1f} s")
        try:
            yield port
        finally:
            process.terminate()


def signed_in(port: int, name: str) -> httpx2.Client:
    bearer = {"Authorization": f"Bearer {watchdesk('token', '--user', name)}"}
    client = httpx2.Client(
        base_url=f"http://127.0.0.1:{port}", headers=bearer, follow_redirects=True, timeout=60
    )
    form = client.get(watchdesk("invite", name, "--port", port))
    token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', form.text)[0]
    passwords = dict.fromkeys(["new_password1", "new_password2"], "only for the benchmark")
    client.post(form.url, data={"csrfmiddlewaretoken": token, **passwords})
    return client


def time_calls_and_pages(port: int) -> None:
    ana, sam = signed_in(port, "ana"), signed_in(port, "sam")
    ids = [case["id"] for case in ana.get("/api/v1/cases?state=open&limit=99").json()["items"]]
    body = {"action": "act", "reason": "For the benchmark.", "case": ids[0]}
    median("API: propose", lambda: ana.post("/api/v1/proposals", json=body))
    waiting = [ana.post("/api/v1/proposals", json=body).json() for _ in range(REPEATS)]

    def reject() -> httpx2.Response:
        proposal = waiting.pop()
        decision = {"decision": "reject", "reason": "No.", "digest": proposal["digest"]}
        return sam.post(f"/api/v1/proposals/{proposal['id']}/decisions", json=decision)

    median("API: decide", reject)
    median("API: make a request", lambda: ana.post("/api/v1/requests", json={"text": "A chair."}))
    verdict = {"verdict": "noise"}
    median("API: verdict", lambda: ana.post(f"/api/v1/cases/{ids.pop()}/verdict", json=verdict))
    for name, path in {
        "API: list cases": "/api/v1/cases?state=open",
        "API: search, common word": "/api/v1/cases?q=proxy",
        "API: search, no match": "/api/v1/cases?q=absent",
        "Page: queue beside case": "/queues/main/",
        "Page: auto-closed": "/queues/main/?tab=auto",
        "Page: closed by people": "/queues/main/?tab=closed",
        "Page: mine": "/queues/main/?tab=mine",
        "Page: search, no match": "/queues/main/?q=absent",
        "Page: approvals": "/approvals/",
        "Page: notices": "/notices/",
        "Page: audits": "/audits/",
        "Page: trail": "/trail/",
        "Page: trail of approvals": "/trail/?kind=proposal",
        "Page: trail of one person": "/trail/?who=ana",
        "Page: misses": "/misses/main/",
        "Page: rules": "/rules/",
        "Page: new rule, with its backtest": f"/rules/new/?case={ids[0]}",
        "Page: sources": "/sources/",
    }.items():
        median(name, partial(sam.get, path))
    median("Page: next case", partial(sam.get, f"/cases/{ids[0]}/", headers={"HX-Request": "true"}))


def time_webhook(port: int) -> None:
    headers = {"Authorization": f"Bearer {watchdesk('token', '--source', 'feed', timed='`token`')}"}

    def send(posts: int, size: int) -> None:
        connection = HTTPConnection("127.0.0.1", port)
        for n in range(posts):
            body = json.dumps([{"title": "Storm", "host": f"host-{n % 20}"}] * size)
            connection.request("POST", "/api/v1/sources/feed/alerts", body, headers)
            response = connection.getresponse()
            assert response.status == 202, response.read()
            response.read()

    for posts, size in (250, 1), (25, 100):
        started = time.perf_counter()
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(send, [posts] * CONNECTIONS, [size] * CONNECTIONS))
        rate = CONNECTIONS * posts * size / (time.perf_counter() - started)
        report(f"Webhook, {size} a body, until stored", f"{rate:,.0f} alerts/s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1_000)
    parser.add_argument("--postgresql", default="")
    parser.add_argument("--redis", default="")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.environ.update(
            WATCHDESK_HOME=folder, DATABASE_URL=options.postgresql, REDIS_URL=options.redis
        )
        config, alerts = Path(folder, "desk.yaml"), Path(folder, "alerts.csv")
        config.write_text(json.dumps(CONFIG))
        write_distinct_alerts(alerts, options.cases)
        watchdesk("apply", config)
        watchdesk("ingest", alerts, "--source", "feed", timed="`ingest`, a case for each alert")
        watchdesk("apply", config, timed="`apply`")
        watchdesk("trail", "verify", timed="`trail verify`")
        with running() as port:
            time_calls_and_pages(port)
            time_webhook(port)


if __name__ == "__main__":
    main()

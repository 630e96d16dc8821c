"""What the benchmarks share: a scratch desk, a light client, and counting what processes cost."""

import json
import os
import re
import socket
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import psutil
import psycopg

POSTGRESQL = os.environ.get("BENCH_DATABASE_URL", "postgresql://postgres@127.0.0.1/postgres")
REDIS = os.environ.get("BENCH_REDIS_URL", "redis://127.0.0.1:6379/0")
METRICS_TOKEN, PASSWORD = "only-for-the-benchmark", "only for the benchmark"
CONNECTIONS, WEB_WORKERS = 8, 2
CONFIG: dict[str, list[dict[str, Any]]] = {
    "users": [{"name": "ana", "groups": ["a"]}, {"name": "sam", "groups": ["s"]}],
    "queues": [
        {
            "name": "main",
            "analysts": ["a"],
            "supervisors": ["s"],
            "front_desk": True,
            # Or a million cases would become late in the middle of a measurement.
            "respond_within": {"high": "6h"},
        }
    ],
    "sources": [
        {"name": name, "format": format, "queue": "main"}
        for name, format in (("feed", "generic"), ("other", "generic"), ("prom", "alertmanager"))
    ],
    "rules": [
        {
            "name": "known",
            "queue": "main",
            "when": 'severity == "info"',
            "owner": "sam",
            "rationale": "For the benchmark.",
            "review_by": "2999-01-01",
        }
    ],
    "actions": [
        {"name": "act", "queue": "main", "effect": "Nothing", "http": {"url": "http://127.0.0.1:9"}}
    ],
}


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def milliseconds(job: Callable[[], httpx2.Response], repeats: int = 15) -> list[float]:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        response = job()
        times.append((time.perf_counter() - started) * 1000)
        assert response.status_code < 400, (response.url, response.text[:300])
    return times


def median(job: Callable[[], httpx2.Response], repeats: int = 15) -> float:
    return statistics.median(milliseconds(job, repeats))


def p95(times: Sequence[float]) -> float:
    return statistics.quantiles(times, n=20)[-1]


@contextmanager
def scratch_database(options: str = "") -> Iterator[str]:
    name = f"bench_{uuid.uuid4().hex}"
    with psycopg.connect(POSTGRESQL, autocommit=True) as server:
        server.execute(f"CREATE DATABASE {name} TEMPLATE template0 ENCODING 'UTF8' {options}")
        try:
            yield urlsplit(POSTGRESQL)._replace(path=name).geturl()
        finally:
            server.execute(f"DROP DATABASE {name} WITH (FORCE)")


class Server:
    """A product under test: its processes, its port and its database."""

    def __init__(self, database: str) -> None:
        self.database, self.port = database, free_port()
        self.processes: list[subprocess.Popen[bytes]] = []

    def connect(self) -> closing[Any]:
        if self.database.startswith("postgres"):
            return closing(psycopg.connect(self.database, autocommit=True))
        return closing(sqlite3.connect(self.database, timeout=60, isolation_level=None))

    def rows(self, query: str) -> list[Any]:
        with self.connect() as db:
            cursor = db.execute(query)
            return list(cursor.fetchall()) if cursor.description else []

    def sql(self, statement: str) -> Any:
        """The first value of the result, if there is one."""
        return next((row[0] for row in self.rows(statement)), None)

    def stored_bytes(self) -> int:
        if self.database.startswith("postgres"):
            return int(self.sql("SELECT pg_database_size(current_database())"))
        return int(
            self.sql("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size")
        )

    def family(self) -> list[psutil.Process]:
        roots = [psutil.Process(each.pid) for each in self.processes]
        return [*roots, *(child for root in roots for child in root.children(recursive=True))]

    def cpu_seconds(self, *, with_database: bool = True) -> float:
        """So far, with what children that have ended used. A database must be on this machine."""
        processes, total = self.family(), 0.0
        if with_database and self.database.startswith("postgres"):
            named = psutil.process_iter(["name"])
            processes += [p for p in named if p.info["name"] in ("postgres", "redis-server")]
        for process in processes:
            with suppress(psutil.Error):
                total += sum(process.cpu_times()[:4])
        return total

    def megabytes(self) -> float:
        """Pages that processes share are counted once."""
        return sum(each.memory_full_info().pss for each in self.family()) / 1e6

    def stop(self) -> None:
        for process in self.processes:
            process.terminate()
        while self.processes:
            self.processes.pop().wait()


class Desk(Server):
    def __init__(self, home: Path, database: str) -> None:
        super().__init__(database or str(home / "watchdesk.sqlite3"))
        self.home = home
        # The paths that its clients have asked for.
        self.asked: set[str] = set()
        # How long a scripted model takes over each call.
        self.model_seconds = 0.0
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("ANTHROPIC_")} | {
            "WATCHDESK_HOME": str(home),
            "WATCHDESK_METRICS_TOKEN": METRICS_TOKEN,
            "DATABASE_URL": database,
            "REDIS_URL": REDIS if database else "",
        }

    def run(self, *arguments: object) -> str:
        command = [sys.executable, "-m", "watchdesk", *map(str, arguments)]
        done = subprocess.run(command, env=self.env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def apply(self, config: object) -> None:
        (self.home / "desk.yaml").write_text(json.dumps(config))
        self.run("apply", self.home / "desk.yaml")

    def spawn(self, *arguments: str) -> subprocess.Popen[bytes]:
        command = [sys.executable, "-m", "watchdesk", *arguments]
        self.processes.append(subprocess.Popen(command, env=self.env, stdout=subprocess.PIPE))
        return self.processes[-1]

    def start(self, workers: int = WEB_WORKERS) -> float:
        """Returns the seconds until it was ready."""
        started = time.perf_counter()
        process = self.spawn("up", "--port", str(self.port), "--workers", str(workers))
        assert process.stdout
        process.stdout.readline()
        return time.perf_counter() - started

    def poster(self, source: str) -> Callable[[object], bytes]:
        key = f"Bearer {self.run('token', '--source', source)}"
        return lambda body: request(f"/api/v1/sources/{source}/alerts", key, body)

    def wait_until_judged(self) -> None:
        """It looks through one connection, and by index, so as to take little from the desk."""
        self._wait_while(
            "SELECT coalesce((SELECT min(id) FROM triage_alert WHERE case_id IS NULL), "
            "(SELECT count(*) FROM triage_case WHERE due_at IS NOT NULL) "
            "+ (SELECT count(*) FROM triage_review))"
        )

    def wait_until_investigated(self) -> None:
        if "ANTHROPIC_API_KEY" in self.env:
            self._wait_while(
                "SELECT (SELECT count(*) FROM triage_case WHERE changes > 0) "
                "+ (SELECT count(*) FROM agents_run WHERE state = 'working')"
            )

    def wait_until_grouped(self) -> None:
        self._wait_while("SELECT min(id) FROM triage_alert WHERE case_id IS NULL")

    def wait_until_indexed(self) -> None:
        """Fewer than 1,000 cases are left for later."""
        last = """SELECT max(last) FROM triage_searchblock WHERE "table" = 'triage_case'"""
        self._wait_while(
            f"SELECT count(*) / 1000 FROM triage_case WHERE id > coalesce(({last}), 0)"
        )

    def _wait_while(self, work_left: str) -> None:
        with self.connect() as db:
            while db.execute(work_left).fetchone()[0]:
                time.sleep(0.05)

    def client(self, token: str = "") -> httpx2.Client:
        return httpx2.Client(
            base_url=f"http://127.0.0.1:{self.port}",
            headers={"Authorization": f"Bearer {token}"} if token else {},
            timeout=120,
            event_hooks={"request": [lambda request: self.asked.add(request.url.path)]},
        )

    def signed_in(self, name: str) -> httpx2.Client:
        client = self.client(self.run("token", "--user", name))
        form = client.get(self.run("invite", name, "--port", self.port), follow_redirects=True)
        token = re.findall(r'csrfmiddlewaretoken" value="(\w+)', form.text)[0]
        passwords = dict.fromkeys(["new_password1", "new_password2"], PASSWORD)
        client.post(form.url, data={"csrfmiddlewaretoken": token, **passwords})
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client


@contextmanager
def scratch_desk(*, scaled: bool) -> Iterator[Desk]:
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        desk = Desk(home, stack.enter_context(scratch_database()) if scaled else "")
        stack.callback(desk.stop)
        desk.apply(CONFIG)
        yield desk


def request(path: str, authorization: str, body: object) -> bytes:
    content = json.dumps(body).encode()
    head = (
        f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: {authorization}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(content)}\r\n\r\n"
    )
    return head.encode() + content


def send(port: int, requests: Iterable[bytes], *, per_second: float = 0) -> int:
    """Send over plain sockets, since the client shares the cores. Returns how many were refused."""
    numbered, started = enumerate(requests), time.perf_counter()

    def work(_: int) -> int:
        refused, line = 0, None
        for number, raw in numbered:
            if per_second:
                time.sleep(max(0, started + number / per_second - time.perf_counter()))
            line = line or socket.create_connection(("127.0.0.1", port))
            line.sendall(raw)
            head = _read_reply(line)
            refused += not head.startswith(b"http/1.1 2")
            if b"connection: close" in head:
                line = line.close()  # type: ignore[func-returns-value]
        return refused

    with ThreadPoolExecutor(CONNECTIONS) as pool:
        return sum(pool.map(work, range(CONNECTIONS)))


def _read_reply(line: socket.socket) -> bytes:
    data = b""
    while more := line.recv(65_536):
        head, gap, body = (data := data + more).partition(b"\r\n\r\n")
        length = re.search(rb"(?i)content-length: (\d+)", head)
        if gap and (len(body) >= int(length[1]) if length else body.endswith(b"0\r\n\r\n")):
            return head.lower()
    raise ConnectionError("The server closed the connection before it had answered.")

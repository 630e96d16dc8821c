"""Runs Alerta at its best: a C locale, two workers, and optionally behind PgBouncer."""

import getpass
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

import httpx2

from benchmarks.harness import WEB_WORKERS, Server, free_port, scratch_database

ENVIRONMENT = Path(os.environ.get("BENCH_ALERTA", Path(tempfile.gettempdir(), "bench-alerta")))
KEY = "only-for-the-benchmark"
AUTHORIZATION = f"Key {KEY}"


def install() -> None:
    if not (ENVIRONMENT / "bin/alertad").exists():
        subprocess.run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
        packages = ["alerta-server[postgres]==9.1.0", "gunicorn"]
        subprocess.run([ENVIRONMENT / "bin/pip", "install", "-q", *packages], check=True)


def has_pgbouncer() -> bool:
    return shutil.which("pgbouncer") is not None


@contextmanager
def running(*, pooled: bool = False) -> Iterator[Server]:
    with ExitStack() as stack:
        server = Server(stack.enter_context(scratch_database("LOCALE 'C'")))
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.callback(server.stop)
        env = os.environ | {
            "DATABASE_URL": _pool(server, folder) if pooled else server.database,
            "AUTH_REQUIRED": "true",
            "ADMIN_USERS": "bench",
            "SECRET_KEY": KEY,
        }
        make_key = [str(ENVIRONMENT / "bin/alertad"), "key", "-u", "bench", "-K", KEY]
        subprocess.run(make_key, env=env, check=True, capture_output=True)
        serve = [
            "-w",
            str(WEB_WORKERS),
            "-b",
            f"127.0.0.1:{server.port}",
            "alerta.app:create_app()",
        ]
        command = [str(ENVIRONMENT / "bin/gunicorn"), "--timeout", "120", *serve]
        log = stack.enter_context((folder / "log").open("w"))
        server.processes.append(subprocess.Popen(command, env=env, stdout=log, stderr=log))
        for _ in range(100):
            with suppress(httpx2.ConnectError):
                client(server).get("/alerts").raise_for_status()
                break
            time.sleep(0.2)
        # The second worker may still be starting.
        time.sleep(1)
        yield server


def client(server: Server) -> httpx2.Client:
    url = f"http://127.0.0.1:{server.port}"
    return httpx2.Client(base_url=url, headers={"Authorization": AUTHORIZATION}, timeout=120)


def stored(server: Server) -> int:
    return int(server.sql("SELECT coalesce(sum(duplicate_count + 1), 0) FROM alerts"))


def _pool(server: Server, folder: Path) -> str:
    url, port = urlsplit(server.database), free_port()
    folder.chmod(0o755)
    (folder / "ini").write_text(
        f"[databases]\n* = host={url.hostname} port={url.port or 5432} user={url.username}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nauth_type = any\n"
        "unix_socket_dir =\n"
    )
    # It refuses to run as root.
    user = ["-u", "nobody"] if getpass.getuser() == "root" else []
    server.processes.append(subprocess.Popen(["pgbouncer", "-q", *user, str(folder / "ini")]))
    time.sleep(0.5)
    return url._replace(netloc=f"{url.username}@127.0.0.1:{port}").geturl()

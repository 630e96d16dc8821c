"""Runs a desk's processes as one: restarts any that dies, and stops them together."""

import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPException

from django.conf import settings
from django.db import connections

from common import health
from common.errors import Refusal

# Long enough for most calls to finish. One that does not is left `unknown`, never repeated.
STOP_SECONDS = 8
LONGEST_RESTART_PAUSE = 30.0
SUPERVISED = "WATCHDESK_SUPERVISED"


@dataclass
class Child:
    arguments: list[str]
    process: "subprocess.Popen[bytes] | None" = None
    started: float = 0.0
    pause: float = 0.0
    not_before: float = 0.0

    def keep_running(self) -> None:
        if self.process and self.process.poll() is not None:
            # One that dies at once is tried less and less often.
            died_young = time.monotonic() - self.started < 5
            self.pause = min(self.pause * 2 + 0.25, LONGEST_RESTART_PAUSE) if died_young else 0.0
            self.not_before = time.monotonic() + self.pause
            name = " ".join(self.arguments[:2] if self.arguments[0] == "worker" else ["web"])
            print(f"{name} ended ({self.process.returncode}); restarting.", file=sys.stderr)
            self.kill()
        if self.process is None and time.monotonic() >= self.not_before:
            self.started = time.monotonic()
            # In a group of its own, Ctrl-C reaches it only through us, and once.
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "watchdesk", *self.arguments],
                stdin=subprocess.PIPE,
                env=os.environ | {SUPERVISED: "1"},
                process_group=0,
            )

    def kill(self) -> None:
        """End it and anything that it left behind."""
        if self.process:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


def run(host: str, port: int, *, on_ready: Callable[[str], None], web_workers: int = 1) -> None:
    """Run until a signal stops it. `on_ready` gets the desk's URL once it is ready for work."""
    require_free(host, port)
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = settings.PUBLIC_URL or f"http://{f'[{local}]' if ':' in local else local}:{port}"
    os.environ["WATCHDESK_LISTENING_AT"] = url
    children = [
        Child(["web", "--host", host, "--port", str(port), "--workers", str(web_workers)]),
        *(Child(["worker", lane]) for lane in health.lanes()),
    ]
    stopping = threading.Event()
    for stop in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if stop != signal.SIGHUP or signal.getsignal(stop) != signal.SIG_IGN:
            signal.signal(stop, lambda *_: stopping.set())
    ready = False
    try:
        while not stopping.is_set():
            for child in children:
                child.keep_running()
            if not ready and (ready := _is_ready(local, port)):
                on_ready(url)
                connections.close_all()
            time.sleep(0.25 if ready else 0.1)
    finally:
        _stop(children)


def end_with_supervisor() -> None:
    """In a child: should the supervisor be killed outright, do not live on unseen."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    if os.environ.pop(SUPERVISED, None):
        threading.Thread(target=watch, daemon=True).start()


def require_free(host: str, port: int) -> None:
    # The web server shares ports with its like, so it would not notice another desk there.
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise Refusal(f"Cannot listen on {host}:{port}: {cause}. See --host and --port.") from error


def _is_ready(host: str, port: int) -> bool:
    connection = HTTPConnection(host, port, timeout=1)
    try:
        connection.request("GET", "/healthz")
        return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False
    finally:
        connection.close()


def _stop(children: list[Child]) -> None:
    running = [child.process for child in children if child.process]
    for process in running:
        process.terminate()
    until = time.monotonic() + STOP_SECONDS
    for process in running:
        with suppress(subprocess.TimeoutExpired):
            process.wait(max(0, until - time.monotonic()))
    for child in children:
        child.kill()

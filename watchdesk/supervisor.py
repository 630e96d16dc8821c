"""Runs a desk's processes as one: restarts any that dies, and stops them together.

It loads none of the app, so that `up` can become it and give back 70 MB.
"""

import json
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http.client import HTTPConnection, HTTPException
from typing import NamedTuple, NoReturn

from common.errors import Refusal
from watchdesk.children import Child, stop

# The greeting may hold a sign-in link, and anyone can read a process's arguments.
HANDED_OVER = "WATCHDESK_HANDED_OVER"


class Plan(NamedTuple):
    host: str
    port: int
    public_url: str
    lanes: Sequence[str]
    web_workers: int = 1

    @property
    def local(self) -> str:
        return {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(self.host, self.host)

    @property
    def url(self) -> str:
        local = f"[{self.local}]" if ":" in self.local else self.local
        return self.public_url or f"http://{local}:{self.port}"


def become(plan: Plan, greeting: str) -> NoReturn:
    """Replace this process with one that runs `plan`, and prints `greeting` once it is ready."""
    handed = {HANDED_OVER: json.dumps([plan, greeting])}
    # Ctrl-C waits until `run` can take it.
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    os.execve(sys.executable, [sys.executable, "-P", "-m", __name__], os.environ | handed)


def run(plan: Plan, *, on_ready: Callable[[], object]) -> None:
    """Run until a signal stops it. `on_ready` is called once the desk is ready for work."""
    os.environ["WATCHDESK_LISTENING_AT"] = plan.url
    children = [
        Child("web", ["watchdesk.webserver", plan.host, str(plan.port), str(plan.web_workers)]),
        *(Child(f"worker {lane}", ["watchdesk", "worker", lane]) for lane in plan.lanes),
    ]
    stopping = threading.Event()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: stopping.set())
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    ready = False
    try:
        while not stopping.is_set():
            for child in children:
                child.keep_running()
            if not ready and (ready := _is_ready(plan.local, plan.port)):
                on_ready()
            time.sleep(0.25 if ready else 0.1)
    finally:
        stop(children)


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
    except OSError, HTTPException:
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    given, greeting = json.loads(os.environ.pop(HANDED_OVER))
    with suppress(BrokenPipeError):
        run(Plan(*given), on_ready=partial(os.write, 1, f"{greeting}\n".encode()))

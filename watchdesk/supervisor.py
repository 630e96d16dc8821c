"""Runs a desk's processes as one: restarts any that dies, and stops them together."""

import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from http.client import HTTPConnection, HTTPException

from django.conf import settings
from django.db import connections

from common import health
from common.errors import Refusal
from watchdesk.children import Child, stop


def run(host: str, port: int, *, on_ready: Callable[[str], None], web_workers: int = 1) -> None:
    """Run until a signal stops it. `on_ready` gets the desk's URL once it is ready for work."""
    require_free(host, port)
    local = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    url = settings.PUBLIC_URL or f"http://{f'[{local}]' if ':' in local else local}:{port}"
    os.environ["WATCHDESK_LISTENING_AT"] = url
    children = [
        Child("web", ["watchdesk.webserver", host, str(port), str(web_workers)]),
        *(Child(f"worker {lane}", ["watchdesk", "worker", lane]) for lane in health.lanes()),
    ]
    stopping = threading.Event()
    for ending in signal.SIGINT, signal.SIGTERM, signal.SIGHUP:
        if ending != signal.SIGHUP or signal.getsignal(ending) != signal.SIG_IGN:
            signal.signal(ending, lambda *_: stopping.set())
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

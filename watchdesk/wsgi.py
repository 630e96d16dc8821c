"""The web app. The server's many threads wait for bodies; a few of our own run Django.

So a slow upload holds up nobody else, and the database connections stay few.
"""

import io
import json
import os
import sys
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from threading import Semaphore
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.http import StreamingHttpResponse
from django.urls import reverse

from common import memory
from common.polling import KEEP_WAITING

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "watchdesk.settings")
memory.while_loading()
django_application = get_wsgi_application()
# Loads the views now, so that the first request does not wait for them.
reverse("healthz")

from watchdesk import webhooks  # noqa: E402

memory.stay_level()
# How long a page waits, after each query, for a thread that reads a storm. The default is 5 ms.
sys.setswitchinterval(0.001)

LIMIT = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
# Many clients read no reply until they have sent everything, so a body past the limit is drained.
DRAINED = 10 * LIMIT
pool = ThreadPoolExecutor(max_workers=4)
# Large webhooks have their own, so that no page waits behind a storm. One reads while one commits.
large_posts = ThreadPoolExecutor(max_workers=2)
# Half of the server's threads.
long_polls = Semaphore(32)
POLL_SECONDS = 0.5


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if environ["REQUEST_METHOD"] in ("POST", "PUT") and not _read_body(environ):
        start_response("400 Bad Request", [("Content-Type", "application/json")])
        return [json.dumps({"detail": "The body ended early. Nothing was stored."}).encode()]
    began = time.monotonic()
    is_within_limit = int(environ.get("CONTENT_LENGTH") or 0) <= LIMIT
    if is_within_limit and (post := webhooks.post_in(environ)):
        if post.is_small:
            reply = webhooks.together(post)
        else:
            reply = large_posts.submit(webhooks.alone, post).result()
        status, headers, response = webhooks.as_wsgi(reply)
        start_response(status, headers)
        return response
    while True:
        status, headers, response = pool.submit(_respond, environ).result()
        wait = float(dict(headers).get(KEEP_WAITING, 0))
        if time.monotonic() - began >= wait or not _pause():
            start_response(status, [header for header in headers if header[0] != KEEP_WAITING])
            # A static file is of a subclass, and needs no database.
            return Streamed(response) if type(response) is StreamingHttpResponse else response


class Streamed:
    """Makes each chunk on one of our threads, while the server's waits for a slow reader."""

    def __init__(self, response: StreamingHttpResponse) -> None:
        self.chunks, self.close = iter(response), response.close

    def __iter__(self) -> Iterator[bytes]:
        while (chunk := pool.submit(next, self.chunks, None).result()) is not None:
            if chunk:
                yield chunk


def _respond(environ: WSGIEnvironment) -> tuple[str, list[tuple[str, str]], Iterable[bytes]]:
    started: list[Any] = []
    response = django_application(environ, lambda *head: started.extend(head))  # type: ignore[arg-type]
    return started[0], started[1], response


def _pause() -> bool:
    """With too many long polls waiting already, this one is answered as it stands."""
    if not long_polls.acquire(blocking=False):
        return False
    time.sleep(POLL_SECONDS)
    long_polls.release()
    return True


def _read_body(environ: WSGIEnvironment) -> bool:
    """Says whether it came whole. Django itself refuses one that is too long."""
    stream, promised = environ["wsgi.input"], int(environ.get("CONTENT_LENGTH") or 0)
    body = stream.read(LIMIT + 1) if promised <= DRAINED else b""
    length = len(body)
    while LIMIT < length < DRAINED and (more := stream.read(2**20)):
        length += len(more)
    # Django reads only as far as Content-Length, which a chunked request lacks.
    environ["wsgi.input"], environ["CONTENT_LENGTH"] = io.BytesIO(body), str(promised or length)
    return length >= promised or promised > LIMIT

"""The webhook as the web server runs it: past Django's middleware, which it has no use for.

Small bodies that arrive together share a transaction, and so one wait for the disk. No reply leaves
before its transaction is committed.
"""

import json
import logging
import re
import threading
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import suppress
from functools import cache
from http import HTTPStatus
from queue import SimpleQueue
from typing import NamedTuple
from urllib.parse import parse_qsl
from wsgiref.types import WSGIEnvironment

from django.db import InterfaceError, OperationalError, close_old_connections, transaction

from triage.intake import webhook
from triage.intake.bodies import GZIP
from triage.intake.webhook import Reply

logger = logging.getLogger(__name__)

# Any other name or method takes the API's own route to the same function.
PATH = re.compile(r"/api/v1/sources/([\w.@+-]+)/alerts|/v2/enqueue", re.ASCII)
# A larger body takes long enough to read that it should keep nobody waiting.
SMALL_BODY = 8_000
AWAY = Reply(503, {"detail": "The database is unavailable. Try again."}, {"Retry-After": "5"})


class Post(NamedTuple):
    name: str | None
    headers: dict[str, str]
    query: dict[str, str]
    body: bytes

    @property
    def is_small(self) -> bool:
        return len(self.body) <= SMALL_BODY and not self.body.startswith(GZIP)


Waiting = tuple[Post, "Future[Reply]"]


def post_in(environ: WSGIEnvironment) -> Post | None:
    if environ["REQUEST_METHOD"] != "POST" or not (match := PATH.fullmatch(environ["PATH_INFO"])):
        return None
    headers = {
        name.removeprefix("HTTP_").replace("_", "-").lower(): value
        for name, value in environ.items()
        if name.startswith(("HTTP_", "CONTENT_"))
    }
    query = dict(parse_qsl(environ.get("QUERY_STRING", "")))
    return Post(match[1], headers, query, environ["wsgi.input"].read())


def alone(post: Post) -> Reply:
    close_old_connections()
    try:
        return webhook.handle(*post)
    except (InterfaceError, OperationalError) as error:
        logger.error("The database is unavailable: %s", error)
        return AWAY
    except Exception:
        logger.exception("A webhook failed.")
        return Reply(500, {"detail": "Watchdesk failed, and stored nothing. Try again."})


def together(post: Post) -> Reply:
    future: Future[Reply] = Future()
    _line().put((post, future))
    return future.result()


def as_wsgi(reply: Reply) -> tuple[str, list[tuple[str, str]], Iterable[bytes]]:
    headers = [("Content-Type", "application/json"), *reply.headers.items()]
    return (
        f"{reply.status} {HTTPStatus(reply.status).phrase}",
        headers,
        [json.dumps(reply.body).encode()],
    )


@cache
def _line() -> SimpleQueue[Waiting]:
    line: SimpleQueue[Waiting] = SimpleQueue()
    threading.Thread(target=_write_for_ever, args=[line], daemon=True).start()
    return line


def _write_for_ever(line: SimpleQueue[Waiting]) -> None:
    while True:
        group = [line.get(), *(line.get() for _ in range(line.qsize()))]
        for (_, future), reply in zip(group, _replies([post for post, _ in group]), strict=True):
            future.set_result(reply)


def _replies(posts: list[Post]) -> list[Reply]:
    with suppress(Exception):
        with transaction.atomic():
            replies = [webhook.handle(*post) for post in posts]
            # A refusal from inside a transaction of its own undoes this one too.
            is_whole = not transaction.get_rollback()
        if is_whole:
            return replies
    # None of it was stored. Singly, one bad body costs the others nothing.
    first = alone(posts[0])
    return [first, *(AWAY if first is AWAY else alone(post) for post in posts[1:])]

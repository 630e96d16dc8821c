"""The web app. The server's many threads wait for bodies; a few of our own run Django.

So a slow upload holds up nobody else, and the database connections stay few.
"""

import io
import json
import os
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "watchdesk.settings")
django_application = get_wsgi_application()
# Loads the views now, so that the first request does not wait for them.
reverse("healthz")

LIMIT = settings.DATA_UPLOAD_MAX_MEMORY_SIZE
# Many clients read no reply until they have sent everything, so a body past the limit is drained.
DRAINED = 10 * LIMIT
pool = ThreadPoolExecutor(max_workers=4)


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if environ["REQUEST_METHOD"] == "POST" and not _read_body(environ):
        start_response("400 Bad Request", [("Content-Type", "application/json")])
        return [json.dumps({"detail": "The body ended early. Nothing was stored."}).encode()]
    return pool.submit(django_application, environ, start_response).result()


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

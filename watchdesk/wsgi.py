import io
import os
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import reverse

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "watchdesk.settings")
django_application = get_wsgi_application()
# Loads the views now, so that the first request does not wait for them.
reverse("healthz")


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    # Django reads a body only as far as its Content-Length, which a chunked request lacks.
    if not environ.get("CONTENT_LENGTH") and environ["REQUEST_METHOD"] == "POST":
        body = environ["wsgi.input"].read(settings.DATA_UPLOAD_MAX_MEMORY_SIZE + 1)
        environ["wsgi.input"], environ["CONTENT_LENGTH"] = io.BytesIO(body), str(len(body))
    return django_application(environ, start_response)

"""What every page's view shares: who is asking, and how a refusal is shown."""

from collections.abc import Callable
from functools import wraps
from typing import Concatenate

from django.conf import settings
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.cache import add_never_cache_headers
from django.utils.deprecation import MiddlewareMixin
from django.utils.translation import gettext
from django_htmx.middleware import HtmxDetails

from accounts.models import User
from common.errors import Forbidden, Refusal


class Request(HttpRequest):
    """For type checking: a request that `signed_in` let through."""

    user: User
    htmx: HtmxDetails


type View[**P] = Callable[Concatenate[Request, P], HttpResponseBase]


def signed_in[**P](view: View[P]) -> View[P]:
    @wraps(view)
    def guarded(request: Request, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponseBase:
        if not request.user.is_authenticated:
            if request.htmx:
                return _plain(
                    gettext(
                        "You are signed out. Sign in again in another tab "
                        "to keep what you have typed."
                    ),
                    401,
                )
            return redirect_to_login(request.get_full_path() if request.method == "GET" else "/")
        response = view(request, *args, **kwargs)
        # One URL serves a page and its fragment, and both go stale at once.
        add_never_cache_headers(response)
        return response

    return guarded


def for_administrators[**P](view: View[P]) -> View[P]:
    @wraps(view)
    def guarded(request: Request, /, *args: P.args, **kwargs: P.kwargs) -> HttpResponseBase:
        if not request.user.is_superuser:
            raise Forbidden(gettext("This page is for administrators."))
        return view(request, *args, **kwargs)

    return signed_in(guarded)


def number(text: str | None) -> int | None:
    """An id or a version from a URL or a form. Anything else counts as not given."""
    return int(text) if text and text.isascii() and text.isdigit() and len(text) < 19 else None


def base_url(request: HttpRequest) -> str:
    """For a link shown to the very person who asked. Anything sent elsewhere needs PUBLIC_URL."""
    return str(settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/"))


class RefusalMiddleware(MiddlewareMixin):
    def process_exception(self, request: Request, error: Exception) -> HttpResponse | None:
        if not isinstance(error, Refusal):
            return None
        if request.htmx:
            return _plain(str(error), error.status)
        return render(request, "refused.html", {"cause": str(error)}, status=error.status)


def _plain(text: str, status: int) -> HttpResponse:
    return HttpResponse(text, status=status, content_type="text/plain; charset=utf-8")

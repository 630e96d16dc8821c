"""The viewer's time zone: the one on their profile, or else their browser's."""

from collections.abc import Callable
from functools import cache
from zoneinfo import available_timezones

from django.http import HttpRequest, HttpResponse
from django.utils import timezone

# Set by zone.js.
COOKIE = "watchdesk_zone"
View = Callable[[HttpRequest], HttpResponse]


@cache
def known() -> frozenset[str]:
    # "localtime" is the host's own, which must change nothing.
    return frozenset(available_timezones() - {"localtime", "Factory"})


def viewers_zone(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(("/api/", "/healthz")):
            return get_response(request)
        name = getattr(request.user, "time_zone", "") or request.COOKIES.get(COOKIE)
        with timezone.override(name if name in known() else "UTC"):
            return get_response(request)

    return middleware

"""The viewer's time zone: the one on their profile, or else their browser's."""

from collections.abc import Callable
from functools import cache
from typing import Any
from zoneinfo import available_timezones

from django import forms
from django.forms.utils import flatatt
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

# Set by zone.js.
COOKIE = "watchdesk_zone"
FOR_MACHINES = ("/api/", "/v2/", "/healthz")
View = Callable[[HttpRequest], HttpResponse]


@cache
def known() -> frozenset[str]:
    # "localtime" is the host's own, which must change nothing.
    return frozenset(available_timezones() - {"localtime", "Factory"})


def viewers_zone(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(FOR_MACHINES):
            return get_response(request)
        name = getattr(request.user, "time_zone", "") or request.COOKIES.get(COOKIE)
        with timezone.override(name if name in known() else "UTC"):
            return get_response(request)

    return middleware


class LongSelect(forms.Select):
    """Django renders a template for each option, and there are hundreds of zones."""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        marked = ((key, " selected" * (key == value), label) for key, label in self.choices)
        options = format_html_join("", '<option value="{}"{}>{}</option>', marked)
        return format_html('<select name="{}"{}>{}</select>', name, flatatt(attrs or {}), options)

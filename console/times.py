"""Times and lengths of time, in words."""

from datetime import datetime, timedelta

from django.utils.dates import MONTHS_3
from django.utils.safestring import SafeString
from django.utils.timezone import localtime
from django.utils.translation import gettext

from common import clock
from console.markup import html


def span(length: timedelta) -> str:
    seconds = abs(length.total_seconds())
    for unit, size, least in ("d", 86_400, 2), ("h", 3_600, 1), ("min", 60, 1):
        if seconds >= size * least:
            return f"{round(seconds / size)} {unit}"
    return f"{round(seconds)} s"


def ago_or_ahead(moment: datetime) -> str:
    gap = clock.now() - moment
    if gap < timedelta(0):
        return gettext("in {span}").format(span=span(gap))
    if gap < timedelta(seconds=45):
        return gettext("just now")
    return gettext("{span} ago").format(span=span(gap))


def left(deadline: datetime) -> str:
    gap = deadline - clock.now()
    words = gettext("{span} left") if gap > timedelta(0) else gettext("{span} late")
    return words.format(span=span(gap))


def when(moment: datetime) -> SafeString:
    return marked(moment, ago_or_ahead(moment))


def exactly(moment: datetime) -> SafeString:
    moment = localtime(moment)
    year = "" if moment.year == clock.now().astimezone(moment.tzinfo).year else f" {moment.year}"
    return marked(moment, f"{moment.day} {MONTHS_3[moment.month].title()}{year}, {moment:%H:%M:%S}")


def in_full(moment: datetime) -> str:
    moment = localtime(moment)
    return f"{moment.isoformat(' ', 'seconds')[:19]} {moment.tzname()}"


def marked(moment: datetime, text: str) -> SafeString:
    """With the exact time on hover."""
    return html(t'<time datetime="{moment.isoformat()}" title="{in_full(moment)}">{text}</time>')

"""Wakes someone for a severe case, until it is claimed or closed."""

import json
from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from common import clock
from common.prepared import prepared, replanned
from common.text import shorten
from console.models import Channel, Page, Way
from console.notify import deliveries
from console.notify.locks import exclusive_with_links
from triage import lifecycle
from triage.models import Case
from triage.vocabulary import Severity

# So many pages go out at once. In a storm, the cases after those share one a minute.
BURST, BURST_TIME = 5, timedelta(seconds=60)
CASES_A_PAGE = 5_000
CASES_NAMED = 10
PAGES = Q(page_from__isnull=False, is_active=True)
PAGERDUTY_SEVERITIES = {
    Severity.CRITICAL: "critical",
    Severity.HIGH: "error",
    Severity.MEDIUM: "warning",
}


def sweep() -> None:
    if not _in_use():
        return
    with exclusive_with_links("paging"):
        for page in _live():
            _follow_up(page)
        for channel in _pagers():
            _start(channel)


@replanned
def _in_use() -> QuerySet[Channel, int]:
    ringing = Q(pk__in=Page.objects.filter(is_live=True).values("channel"))
    return Channel.objects.filter(PAGES | ringing).values_list("pk", flat=True)


@prepared
def _pagers() -> QuerySet[Channel]:
    return Channel.objects.filter(PAGES).select_related("queue")


@replanned
def _live() -> QuerySet[Page]:
    return Page.objects.filter(is_live=True).select_related("channel__queue")


def _unattended(cases: QuerySet[Case], channel: Channel) -> QuerySet[Case]:
    waiting = (cases & lifecycle.in_line()).filter(
        queue=channel.queue, claimed_by=None, queued_at__isnull=False
    )
    least = channel.page_from if channel.page_from is not None else len(Severity)
    # The priority follows from the severity, and lets the queue's index do the work.
    severe = waiting.filter(severity__gte=least, priority__gte=3 * least)
    return severe.filter(source__isnull=False).order_by("-priority", "respond_by", "pk")


def _start(channel: Channel) -> None:
    now = clock.now()
    paged = Page.objects.filter(channel=channel, is_live=True, cases=OuterRef("pk"))
    cases = list(_unattended(Case.objects.filter(~Exists(paged)), channel)[:CASES_A_PAGE])
    if not cases:
        return
    lately = list(
        channel.pages.filter(started_at__gt=now - 2 * BURST_TIME).values_list(
            "started_at", flat=True
        )
    )
    if len(lately) >= BURST and now - max(lately) < BURST_TIME:
        return
    page = Page.objects.create(channel=channel, started_at=now, sent_at=now)
    page.cases.add(*cases)
    _ring(page, cases)


def _follow_up(page: Page) -> None:
    channel, now = page.channel, clock.now()
    left = _unattended(page.cases.all(), channel)
    if not (channel.is_active and left.exists()):
        Page.objects.filter(pk=page.pk).update(is_live=False)
        page.deliveries.all().delete()
        if channel.way == Way.PAGERDUTY:
            event = {"event_action": "resolve", "dedup_key": str(page.key)}
            deliveries.add(
                Way.PAGERDUTY, channel, "The end of a page", json.dumps(event), page=page
            )
    elif now - page.sent_at >= channel.repeat:
        Page.objects.filter(pk=page.pk).update(sent_at=now)
        page.deliveries.all().delete()
        _ring(page, list(left))


def _ring(page: Page, cases: list[Case]) -> None:
    """PagerDuty takes a repeat under the same key for the same alert."""
    channel, first = page.channel, cases[0]
    more = f" (and {len(cases) - 1:,} more)" if len(cases) > 1 else ""
    summary = f"{_line(first)}{more}"
    links = {
        _line(case): settings.LINK_URL + reverse("case", args=[case.pk])
        for case in cases[:CASES_NAMED]
    }
    if channel.way != Way.PAGERDUTY:
        body = "\n".join([summary, "Claim it to end this page.", *links.values()])
        deliveries.add(Way.APPRISE, channel, summary, body, page=page)
        return
    event = {
        "event_action": "trigger",
        "dedup_key": str(page.key),
        "payload": {
            "summary": shorten(summary, 1_024),
            "source": first.entity or "watchdesk",
            "severity": PAGERDUTY_SEVERITIES.get(Severity(first.severity), "info"),
            "group": channel.queue.name,
        },
        "client": "Watchdesk",
        "links": [{"href": href, "text": text} for text, href in links.items()],
    }
    deliveries.add(Way.PAGERDUTY, channel, summary, json.dumps(event), page=page)


def _line(case: Case) -> str:
    return f"[{case.get_severity_display()}] {case.title}" + (
        f" on {case.entity}" if case.entity else ""
    )

"""The pages that sum up: one person's inbox, a queue's dashboard, and the handover."""

import json
from datetime import datetime, timedelta

from django.db.models import Count, Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, pgettext
from django.views.decorators.http import require_GET

from approvals.models import IS_LIVE, Proposal
from common import clock
from common.errors import NotFound
from common.prepared import prepared
from common.text import canonical
from console import inbox as duties
from console import timeline
from console.dashboard import Dashboard
from console.listing import BY_URGENCY, IN_A_ROW, IN_LINE
from console.navigation import COUNT_LIMIT, spelled
from console.pages import Request, number, signed_in
from trail.events import Event
from trail.models import Entry
from triage import rights
from triage.models import Case
from triage.vocabulary import Verdict

PERIODS, SHIFTS = (7, 28), (8, 12, 24)
LISTED = 10
# Verdicts and claims are counted. These are worth reading one by one.
TOLD = {
    *(Event.CASE_COMMENT, Event.CASE_RESOLVED, Event.CASE_REOPENED, Event.CASE_ASSIGNED),
    *(Event.CASE_MOVED, Event.PROPOSED, Event.APPROVED, Event.REJECTED, Event.UNDO_ASKED),
    *(Event.SWITCHED, Event.RULE_SAVED, Event.RULE_RETIRED, Event.RESUMED),
}


@require_GET
@signed_in
def inbox(request: Request) -> HttpResponse:
    context = {"duties": duties.of(request.user), "now": clock.now()}
    return render(request, "console/inbox.html", context)


@require_GET
@signed_in
def first_queue(request: Request, page: str) -> HttpResponse:
    queues = [queue for queue in rights.queues_of(request.user) if queue.is_active]
    if not queues:
        raise NotFound(gettext("You are in no queue."))
    fed = (queue for queue in queues if not (queue.takes_requests or queue.is_front_desk))
    return redirect(page, next(fed, queues[0]).name)


@require_GET
@signed_in
def dashboard(request: Request, name: str) -> HttpResponse:
    queue, days = rights.queue_named(request.user, name), number(request.GET.get("days"))
    context = {
        "queue": queue,
        "board": Dashboard(queue, days if days in PERIODS else PERIODS[0]),
        "periods": PERIODS,
        "may_make_rule": queue in rights.supervised_by(request.user),
    }
    return render(request, "console/dashboard.html", context)


@require_GET
@signed_in
def handover(request: Request, name: str) -> HttpResponse:
    queue, asked = rights.queue_named(request.user, name), number(request.GET.get("hours"))
    hours = asked if asked in SHIFTS else SHIFTS[0]
    since = clock.now() - timedelta(hours=hours)
    groups = {
        gettext("Real, and not yet resolved"): (
            _first(queue.pk, which=Q(verdict=Verdict.REAL, closed_at=None, lead=None)),
            "tab=all&outcome=real&state=open",
        ),
        pgettext("cases", "Late"): (_first(queue.pk, which=Q(is_late=True)), "tab=late"),
        gettext("In someone's hands"): (
            _owned(queue_id=queue.pk),
            "tab=open&owner=somebody&outcome=waiting",
        ),
        gettext("Snoozed"): (_first(queue.pk, which=Q(snoozed_until__isnull=False)), "tab=snoozed"),
        gettext("Next in line"): (
            _first(queue.pk, which=IN_LINE & Q(claimed_by=None, is_late=False)),
            "tab=open&owner=nobody",
        ),
    }
    context = {
        "queue": queue,
        "hours": hours,
        "shifts": SHIFTS,
        "groups": [
            (title, rows[:LISTED], link, len(rows) > LISTED)
            for title, (rows, link) in groups.items()
            if rows
        ],
        "proposals": _under_way(queue.pk),
        "began": spelled(len(_began(queue.pk, since))),
        "closed": spelled(len(_auto_closed(queue.pk, since))),
        "verdicts": sorted(
            (json.loads(data)["verdict"], times) for data, times in _verdicts(queue.pk, since)
        ),
        "lines": timeline.lines(_told(queue.pk, since)),
    }
    return render(request, "console/handover.html", context)


def _most_urgent(queue_id: int, *, which: Q) -> QuerySet[Case]:
    cases = Case.objects.filter(which, queue=queue_id).select_related("claimed_by")
    return cases.only(*IN_A_ROW).order_by(*BY_URGENCY)[: LISTED + 1]


_first = prepared(_most_urgent)


@prepared
def _owned(*, queue_id: int) -> QuerySet[Case]:
    return _most_urgent(queue_id, which=Q(claimed_by__in=rights.workers_in(queue_id), verdict=""))


@prepared
def _began(queue_id: int, since: datetime) -> QuerySet[Case, int]:
    cases = Case.objects.filter(queue=queue_id, started_at__gte=since).order_by("started_at")
    return cases.values_list("pk", flat=True)[: COUNT_LIMIT + 1]


@prepared
def _auto_closed(queue_id: int, since: datetime) -> QuerySet[Case, int]:
    cases = Case.objects.filter(queue=queue_id, closer__gt="", closed_at__gte=since)
    return cases.order_by("closed_at").values_list("pk", flat=True)[: COUNT_LIMIT + 1]


@prepared
def _under_way(queue_id: int) -> QuerySet[Proposal]:
    return Proposal.objects.filter(IS_LIVE, queue=queue_id).order_by("deadline")[:LISTED]


@prepared
def _verdicts(queue_id: int, since: datetime) -> QuerySet[Entry, tuple[str, int]]:
    said = [canonical({"verdict": verdict}) for verdict in Verdict.values]
    entries = Entry.objects.filter(queue_id=queue_id, event=Event.CASE_VERDICT, data__in=said)
    return entries.filter(at__gte=since).values_list("data").annotate(Count("at"))


@prepared
def _told(queue_id: int, since: datetime) -> QuerySet[Entry]:
    by_people = Entry.objects.filter(queue_id=queue_id, at__gte=since, actor_id__isnull=False)
    # They are chosen with no join, so that only their own notes are read.
    told = by_people.filter(event__in=TOLD).order_by("-at", "-pk")[: 3 * LISTED]
    return Entry.objects.filter(pk__in=told).select_related("note").order_by("-at", "-pk")

from datetime import UTC, datetime

from django.db.models import OuterRef, Subquery
from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from approvals import selectors as proposals
from common.errors import Invalid
from common.text import shorten, written
from console import presence
from console.evidence import Evidence
from console.exports import files
from console.exports.asking import CasesQuery
from console.listing import Listing
from console.navigation import capped
from console.pages import Request, number, signed_in
from triage import lifecycle, requests, rights, selectors
from triage.models import Queue

MOST_VIEWS = 20


@require_GET
@signed_in
def home(request: Request) -> HttpResponse:
    queues = [queue for queue in rights.queues_of(request.user) if queue.is_active]
    if proposals.waiting_for(request.user, 1):
        return redirect("inbox")
    if queues:
        urgent = lifecycle.in_line().filter(queue=OuterRef("pk")).order_by("-priority")
        first = Queue.objects.filter(pk__in=[queue.pk for queue in queues]).order_by(
            Subquery(urgent.values("priority")[:1]).desc(nulls_last=True), "name"
        )[0]
        return redirect("queue", first.name)
    if not request.user.is_superuser and requests.front_desk():
        return redirect("requests")
    if not request.user.is_superuser and request.user.groups.exists():
        return redirect("approvals")
    return render(request, "console/welcome.html")


@require_GET
@signed_in
def queue(request: Request, name: str) -> HttpResponse:
    listing = Listing.asked_for(request, rights.queue_named(request.user, name))
    if request.htmx and listing.after:
        return render(request, "console/queue/rows.html", {"listing": listing})
    if request.htmx.target == "list":
        return render(request, "console/queue/list.html", {"listing": listing})
    busy = presence.of_others(request.user) if listing.is_waiting else {}
    free = (c for c in listing.rows if c.pk not in busy and c.claimed_by in (None, request.user))
    first = next(free, None) or next(iter(listing.rows), None)
    case = first and selectors.one(request.user, first.pk)
    evidence = Evidence(case, request.user) if case else None
    context = {"listing": listing, "case": case, "evidence": evidence, "leads": "list"}
    return render(request, "console/queue/page.html", context)


@require_GET
@signed_in
def arrivals(request: Request, name: str) -> HttpResponse:
    """The "3 new" button. Rows never move by themselves."""
    listing = Listing.asked_for(request, rights.queue_named(request.user, name))
    microseconds = min(number(request.GET.get("loaded")) or 0, 10**17)
    arrived = capped(listing.arrived_since(datetime.fromtimestamp(microseconds / 1e6, UTC)))
    return render(request, "console/queue/arrivals.html", {"listing": listing, "arrived": arrived})


@require_GET
@signed_in
def sidebar(request: Request) -> HttpResponse:
    return render(request, "console/sidebar_update.html")


@require_POST
@signed_in
def save_view(request: Request, name: str) -> HttpResponse:
    user, listing = request.user, Listing.asked_for(request, rights.queue_named(request.user, name))
    if forgotten := number(request.POST.get("forget")):
        user.views.filter(pk=forgotten).delete()
    else:
        values = {"queue": listing.queue, "parameters": listing.parameters}
        label = shorten(written(request.POST.get("name", ""), "name", required=True), 40)
        if user.views.exclude(name=label).count() >= MOST_VIEWS:
            raise Invalid(
                gettext("You can keep {most_views} views. Forget one first.").format(
                    most_views=MOST_VIEWS
                )
            )
        user.views.update_or_create(name=label, defaults=values)
    return redirect(f"{reverse('queue', args=[name])}?{listing.parameters}")


@require_GET
@signed_in
def export(request: Request, name: str) -> StreamingHttpResponse:
    listing = Listing.asked_for(request, rights.queue_named(request.user, name))
    format = CasesQuery.of({"format": request.GET.get("format", "csv")}).format
    asked = f"queue={name}&{listing.parameters}"
    return files.of_cases(listing.cases, request.user, format, asked).response()

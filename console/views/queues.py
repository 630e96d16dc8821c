from datetime import UTC, datetime

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from approvals import selectors as proposals
from common.errors import NotFound
from console.evidence import Evidence
from console.listing import Listing
from console.navigation import capped
from console.pages import Request, number, signed_in
from triage import rights
from triage.models import Queue


@require_GET
@signed_in
def home(request: Request) -> HttpResponse:
    queues = [queue for queue in rights.queues_of(request.user) if queue.is_active]
    if proposals.waiting_for(request.user).exists():
        return redirect("approvals")
    if queues:
        return redirect("queue", queues[0].name)
    if not request.user.is_superuser and request.user.groups.exists():
        return redirect("approvals")
    return render(request, "console/welcome.html")


@require_GET
@signed_in
def queue(request: Request, name: str) -> HttpResponse:
    listing = Listing.asked_for(request, _queue(request, name))
    if request.htmx and listing.after:
        return render(request, "console/queue/rows.html", {"listing": listing})
    if request.htmx.target == "list":
        return render(request, "console/queue/list.html", {"listing": listing})
    case = listing.rows[0] if listing.rows else None
    evidence = Evidence(case, request.user) if case else None
    context = {"listing": listing, "case": case, "evidence": evidence, "leads": "list"}
    return render(request, "console/queue/page.html", context)


@require_GET
@signed_in
def arrivals(request: Request, name: str) -> HttpResponse:
    """The "3 new" button. Rows never move by themselves."""
    listing = Listing.asked_for(request, _queue(request, name))
    microseconds = min(number(request.GET.get("since")) or 0, 10**17)
    arrived = capped(listing.arrived_since(datetime.fromtimestamp(microseconds / 1e6, UTC)))
    return render(request, "console/queue/arrivals.html", {"listing": listing, "arrived": arrived})


@require_GET
@signed_in
def sidebar(request: Request) -> HttpResponse:
    return render(request, "console/sidebar_update.html")


def _queue(request: Request, name: str) -> Queue:
    for queue in rights.queues_of(request.user):
        if queue.name == name:
            return queue
    raise NotFound(f"You have no queue named {name}.")

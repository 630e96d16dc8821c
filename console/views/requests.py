"""The requester's pages. They show the status and the messages, and nothing else."""

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from console.pages import Request, signed_in
from triage import requests as service

LISTED = 50


@require_http_methods(["GET", "POST"])
@signed_in
def requests(request: Request) -> HttpResponse:
    if request.method == "POST":
        made = service.submit(requester=request.user, text=request.POST.get("text", ""))
        messages.success(request, gettext("Sent. It will find its way to the right people."))
        return redirect("request", made.pk)
    mine = service.latest_of(request.user.pk, most=LISTED)
    context = {"mine": [(made, service.status(made)) for made in mine]}
    return render(request, "console/request/new.html", context)


@require_http_methods(["GET", "POST"])
@signed_in
def one(request: Request, id: int) -> HttpResponse:
    made = service.own(request.user, id)
    if request.method == "POST":
        service.reply(made, text=request.POST.get("text", ""))
        return redirect("request", id)
    template = "conversation" if request.htmx else "status"
    context = {"made": made, "status": service.status(made)}
    return render(request, f"console/request/{template}.html", context)

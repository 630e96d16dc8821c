from django.conf import settings
from django.contrib.auth import login
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy

from accounts.models import User
from accounts.views import BACKEND
from console.pages import Request, signed_in
from watchdesk.demo import sandbox

ROLES = {
    "ana": (gettext_lazy("an analyst"), gettext_lazy("Work the queues, and propose an action.")),
    "sam": (
        gettext_lazy("a supervisor"),
        gettext_lazy("Approve an action, and audit what closed by itself."),
    ),
    "sue": (
        gettext_lazy("a second supervisor"),
        gettext_lazy("Give the second signature that some actions need."),
    ),
    "riley": (
        gettext_lazy("a requester"),
        gettext_lazy("Ask for something, and see only how it stands."),
    ),
    "ada": (
        gettext_lazy("an administrator"),
        gettext_lazy("Change the desk in the browser, and let people in."),
    ),
    "otto": (
        gettext_lazy("an auditor"),
        gettext_lazy("Read everything, change nothing, and take the pack."),
    ),
}


def sign_in(request: HttpRequest) -> HttpResponse:
    if not settings.DEMO:
        raise Http404
    if request.method != "POST":
        return render(request, "demo/sign_in.html", {"roles": ROLES})
    people = User.objects.filter(username__in=ROLES)
    login(request, get_object_or_404(people, username=request.POST.get("name")), backend=BACKEND)
    return redirect("home")


@signed_in
def sandbox_calls(request: Request) -> HttpResponse:
    template = "demo/calls.html" if request.htmx else "demo/sandbox.html"
    return render(request, template, {"calls": sandbox.calls()})

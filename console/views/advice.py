"""The parts of a case's page that a worker fills in: the investigation, answers and lookups."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from agents import working
from agents.tools import lookups
from common.errors import NotFound
from console.evidence import Evidence
from console.pages import Request, signed_in
from triage import selectors

PARTS = ("investigation", "conversation", "lookups")


@require_http_methods(["GET", "POST"])
@signed_in
def part(request: Request, id: int) -> HttpResponse:
    user, form, name = request.user, request.POST, request.GET.get("part")
    case = selectors.one(user, id)
    evidence = Evidence(case, user)
    if name not in PARTS or (evidence.audit and name != "lookups"):
        raise NotFound(gettext("The case has no such part."))
    if request.method == "POST":
        if name == "investigation":
            working.investigate(id, actor=user)
        elif name == "conversation":
            working.ask(id, actor=user, question=form.get("question", ""))
        else:
            lookups.refresh(case, actor=user, tool=form.get("tool", ""), entity=form.get("of", ""))
    if not request.htmx:
        return redirect("case", id)
    return render(request, f"console/case/{name}.html", {"case": case, "evidence": evidence})

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext_lazy
from django.views.decorators.http import require_GET

from accounts.models import User
from common.text import storable
from console import timeline
from console.pages import Request, number, signed_in
from trail.models import of_kind

PAGE = 100
KINDS = {
    "case": gettext_lazy("Cases"),
    "audit": gettext_lazy("Audits"),
    "closing": gettext_lazy("Automatic closing"),
    "request": gettext_lazy("Requests"),
    "agent": gettext_lazy("Agents"),
    "proposal": gettext_lazy("Approvals"),
    "intake": gettext_lazy("Intake"),
    "config": gettext_lazy("Configuration"),
    "account": gettext_lazy("Accounts"),
}
# Their entries belong to no queue.
FOR_ADMINISTRATORS = ("config", "account")


@require_GET
@signed_in
def trail(request: Request) -> HttpResponse:
    user, asked = request.user, request.GET
    wanted, kinds = Q(), KINDS
    if not user.sees_whole_desk:
        kinds = {kind: label for kind, label in KINDS.items() if kind not in FOR_ADMINISTRATORS}
    if (kind := asked.get("kind")) in kinds:
        wanted &= of_kind(kind)
    if who := storable(asked.get("who", "")).strip():
        people = User.objects.filter(Q(username__iexact=who) | Q(full_name__icontains=who))
        wanted &= Q(actor_id__in=list(people.values_list("pk", flat=True)))
    if case_id := number(asked.get("case")):
        wanted &= Q(case_id=case_id)
    if before := number(asked.get("before")):
        wanted &= Q(pk__lt=before)
    lines = timeline.newest(user, wanted, PAGE + 1)
    older = lines[PAGE - 1].entry.pk if len(lines) > PAGE else None
    context = {"lines": lines[:PAGE], "older": older, "kinds": kinds}
    return render(request, "console/trail.html", context)

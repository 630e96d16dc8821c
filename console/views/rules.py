from django.http import HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from common import clock
from console.pages import Request, signed_in
from triage import rights
from triage.models import Rule


@require_GET
@signed_in
def rules(request: Request) -> HttpResponse:
    listed = Rule.objects.filter(queue__in=rights.queues_of(request.user), is_active=True)
    context = {
        "rules": listed.select_related("owner", "queue").order_by("review_by", "name"),
        "today": clock.now().date(),
    }
    return render(request, "console/rules.html", context)

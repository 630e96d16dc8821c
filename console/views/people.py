from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_http_methods

from accounts import services
from accounts.models import declared_users
from common import clock
from common.errors import Forbidden
from console.pages import Request, base_url, number, signed_in


@require_http_methods(["GET", "POST"])
@signed_in
def people(request: Request) -> HttpResponse:
    if not request.user.is_superuser:
        raise Forbidden("This page is for administrators.")
    active = declared_users()
    context: dict[str, object] = {
        "people": active.prefetch_related("groups").order_by("username"),
        "now": clock.now(),
    }
    if request.method == "POST":
        invited = get_object_or_404(active, pk=number(request.POST.get("invite")))
        link = base_url(request) + services.invite(invited, actor=request.user)
        context |= {"invited": invited, "link": link}
    return render(request, "console/people.html", context)

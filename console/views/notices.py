from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from console.notify import deliveries, notices
from console.pages import Request, number, signed_in

LISTED = 100


@require_GET
@signed_in
def inbox(request: Request) -> HttpResponse:
    user = request.user
    context = {
        "notices": notices.latest(user, LISTED),
        "dead": deliveries.dead_letters(user).order_by("-pk")[:LISTED],
    }
    return render(request, "console/notices.html", context)


@require_POST
@signed_in
def act(request: Request) -> HttpResponse:
    user, form = request.user, request.POST
    if newest := number(form.get("read")):
        user.notices.filter(pk__lte=newest, is_read=False).update(is_read=True)
    if delivery_id := number(form.get("retry")):
        deliveries.retry(
            get_object_or_404(deliveries.dead_letters(user), pk=delivery_id), actor=user
        )
        messages.success(request, gettext("It will be sent again."))
    return redirect("notices")

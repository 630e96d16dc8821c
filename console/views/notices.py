from datetime import UTC, datetime, time, timedelta

from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from accounts.models import User
from approvals import deadlines
from common import clock
from common.errors import Invalid
from console.notify import deliveries, notices
from console.pages import Request, number, signed_in

LISTED = 100


@require_GET
@signed_in
def inbox(request: Request) -> HttpResponse:
    user = request.user
    context = {
        "notices": list(notices.of(user).order_by("-pk")[:LISTED]),
        "dead": deliveries.dead_letters(user).order_by("-pk")[:LISTED],
        "has_second_factor": is_mfa_enabled(user),
        "now": clock.now(),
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
        messages.success(request, "It will be sent again.")
    if user_id := number(form.get("away") or form.get("back")):
        until = _end_of(form.get("until", "")) if "away" in form else None
        deadlines.set_away(get_object_or_404(User, pk=user_id), until, actor=user)
        if user_id != user.pk:
            return redirect("people")
    return redirect("notices")


def _end_of(day: str) -> datetime:
    try:
        last = forms.DateField().clean(day)
    except forms.ValidationError:
        raise Invalid("Give the last day away.") from None
    if not 0 <= (last - clock.now().date()).days <= 366:
        raise Invalid("The last day away must be within the coming year.")
    return datetime.combine(last + timedelta(days=1), time(), UTC)

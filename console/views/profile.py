from datetime import datetime, time, timedelta
from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.conf import settings
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone, translation
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods, require_POST

from accounts import provider, services
from accounts import tokens as service
from accounts.models import Theme, User
from approvals import deadlines
from common import clock
from common.errors import Invalid
from console import zones
from console.pages import Request, number, signed_in
from console.token_form import TokenForm
from console.words import translated

BROWSERS = ("", gettext_lazy("As my browser has it"))


class ProfileForm(forms.Form):
    time_zone = forms.ChoiceField(
        label=gettext_lazy("Time zone"),
        widget=zones.LongSelect,
        required=False,
        choices=lambda: [BROWSERS, *((n, n.replace("_", " ")) for n in sorted(zones.known()))],
    )
    theme = forms.ChoiceField(
        label=gettext_lazy("Theme"),
        choices=lambda: [(theme, translated(label)) for theme, label in Theme.choices],
    )
    language = forms.ChoiceField(
        label=gettext_lazy("Language"),
        required=False,
        choices=lambda: [BROWSERS, *settings.LANGUAGES],
    )


@require_http_methods(["GET", "POST"])
@signed_in
def profile(request: Request) -> HttpResponse:
    user = request.user
    form = ProfileForm(
        request.POST or None,
        initial={name: getattr(user, name) for name in ProfileForm.base_fields},
    )
    if form.is_valid():
        services.save_profile(user, **form.cleaned_data)
        with translation.override(
            form.cleaned_data["language"] or translation.get_language_from_request(request)
        ):
            messages.success(request, gettext("Saved."))
        return redirect("profile")
    context = {
        "form": form,
        "has_second_factor": is_mfa_enabled(user),
        "is_linked": provider.is_linked(user),
        "now": clock.now(),
    }
    return render(request, "console/profile.html", context)


@require_http_methods(["GET", "POST"])
@signed_in
def tokens(request: Request) -> HttpResponse:
    user = request.user
    owner: dict[str, Any] = {"kind": "user", "name": user.username, "actor": user}
    if token_id := number(request.POST.get("revoke")):
        service.revoke(user.tokens, token_id, **owner)
        messages.success(request, gettext("The token is revoked."))
        return redirect("tokens")
    form, issued = TokenForm(request.POST or None), None
    if form.is_valid():
        form, issued = TokenForm(), service.issue(user.tokens, **owner, **form.terms())
    context = {"form": form, "issued": issued, "tokens": user.tokens.order_by("-pk")}
    return render(request, "console/tokens.html", context)


@require_POST
@signed_in
def away(request: Request) -> HttpResponse:
    form = request.POST
    person = get_object_or_404(User, pk=number(form.get("away") or form.get("back")))
    until = _end_of(form.get("until", "")) if "away" in form else None
    deadlines.set_away(person, until, actor=request.user)
    return redirect("profile" if person == request.user else "people")


def _end_of(day: str) -> datetime:
    try:
        last = forms.DateField().clean(day)
    except forms.ValidationError:
        raise Invalid(gettext("Give the last day away.")) from None
    if not 0 <= (last - timezone.localdate(clock.now())).days <= 366:
        raise Invalid(gettext("The last day away must be within the coming year."))
    return timezone.make_aware(datetime.combine(last + timedelta(days=1), time()))

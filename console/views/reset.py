from allauth.core import ratelimit
from django import forms
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods

from common.errors import NotFound, TooOften
from console import mailed_links


class ResetForm(forms.Form):
    who = forms.CharField(
        label=gettext_lazy("Username or e-mail address"),
        max_length=254,
        widget=forms.TextInput({"autocomplete": "username"}),
    )


@require_http_methods(["GET", "POST"])
def reset(request: HttpRequest) -> HttpResponse:
    """It answers the same whether or not there is such an account."""
    if not settings.SMTP_URL:
        raise NotFound(gettext("This desk sends no mail. Ask an administrator for a sign-in link."))
    form = ResetForm(request.POST or None)
    if is_sent := form.is_valid():
        who = form.cleaned_data["who"]
        # A database may fold a letter that Python's lower case keeps apart.
        if not ratelimit.consume(request, action="reset_password", key=who.upper().casefold()):
            raise TooOften(
                gettext("There have been too many requests for a link. Try again later.")
            )
        mailed_links.reset(who)
    return render(request, "accounts/reset.html", {"form": form, "is_sent": is_sent})

from typing import Any

from allauth.account.utils import passthrough_next_redirect_url
from allauth.core import ratelimit
from allauth.mfa.totp.views import ActivateTOTPView
from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.contrib.auth import login
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.contrib.auth.views import PasswordChangeView, PasswordResetConfirmView
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.utils.translation import gettext
from django.views.decorators.debug import sensitive_post_parameters

from accounts import services
from accounts.forms import SetupForm
from accounts.models import User
from common.errors import Conflict, TooOften
from trail import services as trail
from trail.events import Event

BACKEND = "accounts.backends.PeopleOnlyBackend"


@sensitive_post_parameters()
def setup(request: HttpRequest, token: str) -> HttpResponse:
    if not services.setup_link_is_live(token):
        return render(request, "accounts/setup.html", status=410)
    form = SetupForm(request.POST or None)
    if form.is_valid():
        try:
            user = services.create_first_administrator(
                name=form.cleaned_data["username"], password=form.cleaned_data["password1"]
            )
        except Conflict as refusal:
            form.add_error("username", str(refusal))
        else:
            login(request, user, backend=BACKEND)
            return redirect("home")
    return render(request, "accounts/setup.html", {"form": form})


class SetPassword(PasswordResetConfirmView):
    template_name = "accounts/set_password.html"
    post_reset_login = True
    post_reset_login_backend = BACKEND
    success_url = "/"

    @transaction.atomic
    def form_valid(self, form: SetPasswordForm[User]) -> HttpResponse:
        # A link stands in for the password, and not for a second factor.
        self.post_reset_login = not is_mfa_enabled(form.user)
        if not self.post_reset_login:
            said = gettext("Your password is saved. Sign in with it, and then enter a code.")
            messages.info(self.request, said)
        trail.record(trail.draft(Event.PASSWORD_SET, actor=form.user))
        return super().form_valid(form)


class Enrol(ActivateTOTPView):  # type: ignore[misc]
    def get_success_url(self) -> str:
        """The recovery codes come first, and then the page that asked for a second factor."""
        return str(passthrough_next_redirect_url(self.request, super().get_success_url(), "next"))


class ChangePassword(PasswordChangeView):
    template_name = "accounts/change_password.html"
    success_url = reverse_lazy("profile")

    def post(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        # It tells a right password from a wrong one, as the sign-in form does.
        if not ratelimit.consume(request, action="change_password"):
            raise TooOften(
                gettext("There have been too many attempts. Wait a minute, and try again.")
            )
        return super().post(request, *args, **kwargs)

    @transaction.atomic
    def form_valid(self, form: PasswordChangeForm) -> HttpResponse:
        trail.record(trail.draft(Event.PASSWORD_SET, actor=form.user))
        messages.success(
            self.request, gettext("Your password is changed. Other browsers are signed out.")
        )
        return super().form_valid(form)

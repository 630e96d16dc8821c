from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext

from accounts import assurance, provider
from accounts.models import User


class Adapter(DefaultAccountAdapter):  # type: ignore[misc]
    def is_open_for_signup(self, request: HttpRequest) -> bool:
        return False

    def add_message(self, *args: object, **kwargs: object) -> None:
        """The page that follows already shows that it worked."""

    def get_reauthentication_methods(self, user: User) -> list[dict[str, str]]:
        methods = list(super().get_reauthentication_methods(user))
        if user.is_authenticated and provider.is_linked(user):
            url = reverse("sso-confirm")
            methods.append({"id": "sso", "description": gettext("Use single sign-on"), "url": url})
        return methods

    def is_reauthentication_required(self, **kwargs: Any) -> bool:
        required = super().is_reauthentication_required(**kwargs)
        return bool(required) and not assurance.provider_just_asked(self.request)

"""How django-allauth is told of our provider, and hands its answers to us."""

import logging
from typing import Any

from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp
from allauth.socialaccount.providers.openid_connect.provider import OpenIDConnectProvider
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext

from accounts import provider
from accounts.models import User
from common.errors import Forbidden, NotFound, Refusal
from watchdesk.sso import admitting

logger = logging.getLogger(__name__)


class ProviderAway(Refusal):
    status = 502


class Exchange(OpenIDConnectOAuth2Adapter):  # type: ignore[misc]
    def get_callback_url(self, request: HttpRequest, app: Any) -> str:
        return f"{settings.LINK_URL}{reverse('sso-callback')}"


class Provider(OpenIDConnectProvider):  # type: ignore[misc]
    oauth2_adapter_class = Exchange


class Adapter(DefaultSocialAccountAdapter):  # type: ignore[misc]
    def get_provider(self, request: HttpRequest, *args: Any, **kwargs: Any) -> Provider:
        if not settings.OIDC_ISSUER:
            raise NotFound("This desk has no single sign-on.")
        app = SocialApp(
            provider=Provider.id,
            provider_id=provider.key(),
            client_id=settings.OIDC_CLIENT_ID,
            secret=settings.OIDC_CLIENT_SECRET,
            settings={
                "server_url": settings.OIDC_ISSUER,
                "scope": settings.OIDC_SCOPES.split(),
                "oauth_pkce_enabled": True,
            },
        )
        return Provider(request, app=app)

    def populate_user(self, request: HttpRequest, sociallogin: Any, data: Any) -> None:
        """`admitting` makes the user."""

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        if sociallogin.state["process"] == "login":
            sociallogin.user = admitting.admit(sociallogin.account)
            return
        user = request.user
        if not isinstance(user, User) or user.pk != sociallogin.state["data"]:
            raise Forbidden("You were signed out meanwhile. Sign in, and link it again.")
        admitting.link(sociallogin.account, user, actor=user)
        messages.success(request, "You can now use single sign-on.")
        raise ImmediateHttpResponse(redirect("profile"))

    def on_authentication_error(self, request: HttpRequest, *args: Any, **kwargs: Any) -> None:
        if error := kwargs["exception"]:
            logger.warning("Single sign-on failed: %s", error)
        if isinstance(error, OSError):
            raise ProviderAway(gettext("The identity provider does not answer. Try again soon."))
        raise Forbidden("Single sign-on was cancelled, took too long or failed. Try again.")

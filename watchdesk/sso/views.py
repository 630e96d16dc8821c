from typing import Any

from allauth.account.decorators import reauthentication_required
from allauth.account.utils import get_next_redirect_url
from allauth.socialaccount.providers.oauth2.views import OAuth2CallbackView
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from accounts import provider
from console.pages import Request, signed_in
from watchdesk.sso.adapter import Adapter, Exchange


@require_POST
def start(request: HttpRequest) -> HttpResponse:
    return _leave(request, "login")


@require_http_methods(["GET", "POST"])
@signed_in
def confirm(request: Request) -> HttpResponse:
    """Has the provider ask again, and say when it did."""
    if request.method == "GET":
        return render(request, "accounts/sso_confirm.html")
    return _leave(request, "login", auth_params={"prompt": "login", "max_age": "0"})


@require_POST
@signed_in
@reauthentication_required  # type: ignore[untyped-decorator]
def link(request: Request) -> HttpResponse:
    return _leave(request, "connect", data=request.user.pk, auth_params={"prompt": "login"})


@require_GET
def callback(request: HttpRequest) -> HttpResponse:
    view = OAuth2CallbackView.adapter_view(Exchange(request, provider.key()))
    response: HttpResponse = view(request)
    return response


def _leave(request: HttpRequest, process: str, **more: Any) -> HttpResponse:
    """By a page, since a browser holds each redirect after a form to our `form-action` policy."""
    next_url = get_next_redirect_url(request)
    url = Adapter().get_provider(request).redirect(request, process, next_url, **more).url
    response = render(request, "accounts/sso_leaving.html", {"url": url})
    response["Refresh"] = f"0; url={url}"
    return response

"""Template filters for the pages on which people show who they are. Most forms are allauth's."""

from urllib.parse import parse_qs, urlsplit

from allauth.account.adapter import get_adapter
from django.forms import Form
from django.http import HttpRequest
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme

from accounts.models import User


def can_confirm(user: User) -> bool:
    return bool(get_adapter().get_reauthentication_methods(user))


def ready_to_type(form: Form) -> Form:
    """Its first field takes the focus, and a phone neither capitalises nor corrects it."""
    first = form.visible_fields()[0].field
    first.widget.attrs |= {"autofocus": True, "autocapitalize": "none", "spellcheck": "false"}
    return form


def way_back(request: HttpRequest) -> str:
    """The page that led here. An account's own page would only ask again, so it is passed over."""
    url = request.POST.get("next") or request.GET.get("next", "")
    while url.startswith("/accounts/"):
        url = parse_qs(urlsplit(url).query).get("next", [""])[0]
    return url if url_has_allowed_host_and_scheme(url, None) else reverse("profile")

"""The reader's language: the one on their profile, or else their browser's.

No other door activates one, so the API, the commands and the workers speak English.
"""

from contextlib import AbstractContextManager

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.utils import translation
from django.utils.cache import patch_vary_headers

from accounts.models import User
from console.zones import FOR_MACHINES, View


def viewers_language(get_response: View) -> View:
    def middleware(request: HttpRequest) -> HttpResponse:
        if request.path.startswith(FOR_MACHINES):
            return get_response(request)
        chosen = getattr(request.user, "language", "")
        with translation.override(chosen or translation.get_language_from_request(request)):
            response = get_response(request)
        patch_vary_headers(response, ["Accept-Language"])
        return response

    return middleware


def of(recipient: User | None, otherwise: str | None = None) -> AbstractContextManager[None]:
    """For words that someone will read later, when there is no browser to ask."""
    chosen = recipient.language if recipient else ""
    return translation.override(chosen or otherwise or settings.LANGUAGE_CODE)

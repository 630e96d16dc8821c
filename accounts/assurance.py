"""How lately, and how well, the person behind a browser session has shown who they are."""

from dataclasses import dataclass
from datetime import UTC, datetime
from time import time
from typing import Any

from allauth.account import app_settings
from allauth.account.authentication import get_authentication_records
from django.http import HttpRequest

PROVIDER_TIME = "provider_auth_time"


@dataclass(frozen=True)
class Assurance:
    signed_in_at: datetime | None = None
    second_factor_at: datetime | None = None


def of(request: HttpRequest) -> Assurance:
    times = {
        each["method"]: each["at"] for each in get_authentication_records(request, request.user)
    }
    # A provider may send someone back without asking them anything. Only its own word on when it
    # last did ask counts.
    if times.pop("socialaccount", None) and PROVIDER_TIME in request.session:
        times["socialaccount"] = request.session[PROVIDER_TIME]
    moments = {method: datetime.fromtimestamp(at, UTC) for method, at in times.items()}
    return Assurance(max(moments.values(), default=None), moments.get("mfa"))


def provider_just_asked(request: HttpRequest) -> bool:
    age = time() - request.session.get(PROVIDER_TIME, 0)
    return bool(age < app_settings.REAUTHENTICATION_TIMEOUT)


def keep_provider_time(request: HttpRequest, sociallogin: Any = None, **_: object) -> None:
    """In the session, so that a sign-in in one browser freshens no other."""
    token = sociallogin.account.extra_data.get("id_token", {}) if sociallogin else {}
    if isinstance(at := token.get("auth_time"), int | float):
        request.session[PROVIDER_TIME] = min(at, time())

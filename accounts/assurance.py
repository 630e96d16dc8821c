"""How lately, and how well, the person behind a browser session has shown who they are."""

from dataclasses import dataclass
from datetime import UTC, datetime

from allauth.account.authentication import get_authentication_records
from django.http import HttpRequest


@dataclass(frozen=True)
class Assurance:
    signed_in_at: datetime | None = None
    second_factor_at: datetime | None = None


def of(request: HttpRequest) -> Assurance:
    times = {
        record["method"]: datetime.fromtimestamp(record["at"], UTC)
        for record in get_authentication_records(request, request.user)
    }
    return Assurance(max(times.values(), default=None), times.get("mfa"))

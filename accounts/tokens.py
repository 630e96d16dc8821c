import secrets
from typing import Any

from django.db import models, transaction
from django.http import HttpRequest
from ninja.security import HttpBearer

from accounts.models import User, declared_users
from common import clock
from common.text import sha256
from trail import services as trail
from trail.events import Event


@transaction.atomic
def issue(tokens: "models.Manager[Any]", *, kind: str, name: str, replace: bool = False) -> str:
    """Add a token to one owner's `tokens` and return it. It cannot be read again."""
    if replace:
        tokens.all().delete()
        trail.record(trail.draft(Event.TOKENS_REVOKED, kind=kind, name=name))
    # Tools made for PagerDuty take only a key of 32 letters and digits.
    token = secrets.token_hex(16) if kind == "source" else f"wd_{secrets.token_urlsafe(32)}"
    tokens.create(digest=sha256(token), issued_at=clock.now())
    trail.record(trail.draft(Event.TOKEN_ISSUED, kind=kind, name=name))
    return token


class UserBearer(HttpBearer):
    def authenticate(self, request: HttpRequest, token: str) -> User | None:
        return declared_users().filter(tokens__digest=sha256(token.strip())).first()


class TokenRequest(HttpRequest):
    """For type checking: a request that `UserBearer` let in."""

    auth: User

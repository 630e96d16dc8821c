import secrets
from collections.abc import Collection
from datetime import timedelta
from typing import Any

from django.db import models, transaction
from django.http import HttpRequest

from accounts.models import User, UserToken, declared_users
from common import clock
from common.errors import NotFound
from common.prepared import prepared
from common.text import sha256
from trail import services as trail
from trail.events import Event

# A busy script would otherwise turn every read into a write.
USE_NOTED_EVERY = timedelta(minutes=10)


@transaction.atomic
def issue(
    tokens: models.Manager[Any],
    *,
    kind: str,
    name: str,
    replace: bool = False,
    actor: User | None = None,
    **terms: Any,
) -> str:
    """Add a token to one owner's `tokens` and return it. It cannot be read again."""
    if replace:
        tokens.all().delete()
        trail.record(trail.draft(Event.TOKENS_REVOKED, actor=actor, kind=kind, name=name))
    # Tools made for PagerDuty take only a key of 32 letters and digits.
    token = secrets.token_hex(16) if kind == "source" else f"wd_{secrets.token_urlsafe(32)}"
    row = tokens.create(digest=sha256(token), issued_at=clock.now(), **terms)
    why = "\n".join(f"{key}: {value}" for key, value in terms.items() if value)
    trail.record(
        trail.draft(Event.TOKEN_ISSUED, actor=actor, why=why, kind=kind, name=name, token=row.pk)
    )
    return token


def terms(label: str, scopes: Collection[str], lasts: timedelta | None) -> dict[str, Any]:
    """What `issue` takes to name and narrow a user's token."""
    expires_at = (clock.now() + lasts).replace(microsecond=0) if lasts else None
    return {"label": label, "scopes": sorted(set(scopes)), "expires_at": expires_at}


@transaction.atomic
def revoke(
    tokens: models.Manager[Any], token_id: int, *, kind: str, name: str, actor: User | None = None
) -> None:
    if not tokens.filter(pk=token_id).delete()[0]:
        raise NotFound(f"The {kind} {name} has no token {token_id}.")
    trail.record(
        trail.draft(Event.TOKEN_REVOKED, actor=actor, kind=kind, name=name, token=token_id)
    )


def use(token: str) -> UserToken | None:
    """The live token of this text, if there is one."""
    found = next(iter(_with_digest(sha256(token.strip()))), None)
    if found is None or found.has_expired:
        return None
    if found.last_used_at is None or clock.now() - found.last_used_at >= USE_NOTED_EVERY:
        UserToken.objects.filter(pk=found.pk).update(last_used_at=clock.now())
    return found


@prepared
def _with_digest(digest: str) -> models.QuerySet[UserToken]:
    return UserToken.objects.filter(digest=digest, user__in=declared_users()).select_related("user")


class TokenRequest(HttpRequest):
    """For type checking: a request that a user's token let in."""

    auth: User

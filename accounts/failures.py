"""Failed sign-ins in the trail. Strangers cause them, so they must not be able to fill it."""

from collections.abc import Mapping

from django.core.cache import cache
from django.db import transaction

from accounts.models import User, named_like
from common.text import storable
from trail import services as trail
from trail.events import Event

QUIET_SECONDS = 600


def wrong_password(credentials: Mapping[str, object], **_: object) -> None:
    typed = storable(str(credentials.get("username", "")))
    _record(next(iter(named_like(typed)), None), "password")


def wrong_code(user: User, **_: object) -> None:
    _record(user, "code")


@transaction.atomic
def _record(user: User | None, what: str) -> None:
    if cache.add(f"failed-sign-in:{what}:{user and user.pk}", True, QUIET_SECONDS):
        # What was typed for an unknown name may well be a password.
        name = user.username if user else "an unknown user"
        trail.record(trail.draft(Event.SIGN_IN_FAILED, name=name, what=what))

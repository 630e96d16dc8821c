"""Which user the provider's word stands for, and the groups that it gives them."""

import re
import unicodedata
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db import transaction
from django.db.models import Q
from pydantic import ValidationError

from accounts import provider
from accounts.models import AGENT_PREFIX, GroupMapping, User, declared_users, named_like
from approvals import oversight
from common.errors import Conflict, Forbidden
from common.specs import explain
from common.text import key_of, shorten, storable
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from watchdesk.config.schema import UserSpec
from watchdesk.config.sections import groups

NO_GROUP = "None of your groups has access to this desk. Ask an administrator."


def admit(account: SocialAccount) -> User:
    claims = _claims(account)
    with lifecycle.changing_cases():
        mappings = list(GroupMapping.objects.all())
        theirs = [each for each in mappings if each.name in _groups_in(claims)]
        if account.pk:
            user = User.objects.get(pk=account.user_id)
        else:
            user = _awaited(claims) or _newcomer(claims, is_mapped=bool(theirs))
            link(account, user, actor=None)
        if not user.is_active:
            raise Forbidden("Your account on this desk has been removed. Ask an administrator.")
        _sync(user, _named_by(theirs), managed=_named_by(mappings))
    # What the provider has taken away is gone by now, even though they are turned back.
    if user.from_provider and not theirs and not user.is_superuser and not user.groups.exists():
        raise Forbidden(NO_GROUP)
    return user


@transaction.atomic
def link(account: SocialAccount, user: User, *, actor: User | None) -> None:
    if account.pk or provider.is_linked(user):
        raise Conflict("That sign-on, or this account, is linked already.")
    account.user = user
    account.save()
    trail.record(trail.draft(Event.SSO_LINKED, actor=actor, why=account.uid, name=user.username))


def _claims(account: SocialAccount) -> dict[str, Any]:
    """Some providers put groups only in the ID token, and some only in the user info."""
    token, info = account.extra_data.get("id_token", {}), account.extra_data["userinfo"]
    if token.get("sub") != info["sub"]:
        raise Forbidden("The identity provider's answers do not name one and the same person.")
    return dict(token | info)


def _groups_in(claims: dict[str, Any]) -> list[object]:
    given = claims.get(settings.OIDC_GROUPS_CLAIM)
    return given if isinstance(given, list) else [given]


def _named_by(mappings: list[GroupMapping]) -> set[str]:
    return {group for mapping in mappings for group in mapping.groups}


def _verified_email(claims: dict[str, Any]) -> str:
    is_verified = claims.get("email_verified") in (True, "true")
    return storable(str(claims.get("email") or "")) if is_verified else ""


def _awaited(claims: dict[str, Any]) -> User | None:
    """Someone whom an administrator declared with this address, and who has never been let in."""
    email = _verified_email(claims)
    # Only ASCII, since a database may fold other letters into those of someone else's address.
    same = list(declared_users().filter(email__iexact=email)) if email and email.isascii() else []
    if len(same) != 1:
        return None
    user = same[0]
    is_in_use = user.has_usable_password() or user.last_login or provider.is_linked(user)
    return None if is_in_use or user.is_superuser or user.is_service else user


def _newcomer(claims: dict[str, Any], *, is_mapped: bool) -> User:
    if not is_mapped:
        raise Forbidden(NO_GROUP)
    email = _verified_email(claims)
    given = [str(each) for each in (claims.get("preferred_username"), email, claims["sub"]) if each]
    try:
        spec = UserSpec(
            name=next(filter(None, map(_as_name, given)), key_of(str(claims["sub"]))),
            full_name=shorten(storable(str(claims.get("name") or "")), 150),
            email=email,
        )
    except ValidationError as error:
        cause = explain(error.errors())[0]
        raise Forbidden(f"The identity provider's details cannot be used ({cause}).") from error
    # A second account for one person could sign for what the first proposed.
    same_address = Q(email__iexact=storable(str(claims.get("email")))) & ~Q(email="")
    is_taken = named_like(spec.name) or any(each.startswith(AGENT_PREFIX) for each in given)
    if is_taken or User.objects.filter(same_address).exists():
        raise Conflict(
            "An account here already has your name or address. If it is yours, sign in with its "
            "password, and link single sign-on on your profile."
        )
    user = User(username=spec.name, full_name=spec.full_name, email=spec.email, from_provider=True)
    user.set_unusable_password()
    user.save()
    trail.record(
        trail.draft(Event.CONFIG_ADDED, why="By single sign-on.", kind="user", name=spec.name)
    )
    return user


def _as_name(text: str) -> str:
    """As near to `text` as a name in the config file can be. It may be empty."""
    parts = re.findall(r"[\w.@+-]+", unicodedata.normalize("NFKC", text))
    return "-".join(parts).lstrip(".@+-")[:100]


def _sync(user: User, provided: set[str], *, managed: set[str]) -> None:
    """A group that no mapping names, or named at their last sign-in, is left as it is."""
    before = set(user.groups.values_list("name", flat=True))
    after = (before - managed - set(user.provided_groups)) | provided
    User.objects.filter(pk=user.pk).update(provided_groups=sorted(provided))
    if after != before:
        with oversight.watching():
            user.groups.set(groups(sorted(after)))
            why = f"groups: {sorted(before)} -> {sorted(after)}"
            trail.record(trail.draft(Event.SSO_SYNCED, why=why, name=user.username))

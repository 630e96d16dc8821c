"""Letting people in. No account ever has a default password: each begins with a one-time link."""

from datetime import timedelta

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.contrib.auth.tokens import default_token_generator
from django.core import signing
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext

from accounts.models import User
from common.errors import Conflict, Forbidden
from common.locks import exclusive
from trail import services as trail
from trail.events import Event

SETUP_SALT = "first administrator"
# The whole list would load every view, which doubles the time of a command.
OWN_URLS = "accounts.urls"


def require_person(user: User) -> None:
    if user.is_service:
        raise Forbidden(
            gettext("{username} is a service account, and decides nothing.").format(
                username=user.username
            )
        )


def needs_setup() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def setup_path() -> str:
    return reverse("setup", OWN_URLS, args=[signing.dumps("", salt=SETUP_SALT)])


def setup_link_is_live(token: str) -> bool:
    try:
        signing.loads(
            token, salt=SETUP_SALT, max_age=timedelta(seconds=settings.PASSWORD_RESET_TIMEOUT)
        )
    except signing.BadSignature:
        return False
    return needs_setup()


@exclusive("setup")
def create_first_administrator(*, name: str, password: str) -> User:
    """`name` may be someone whom the config lists and who has not signed in yet."""
    if not needs_setup():
        raise Conflict(gettext("This desk already has an administrator."))
    user = User.objects.filter(username=name).first()
    if user and (user.is_service or user.has_usable_password() or not user.is_active):
        raise Conflict(gettext("The name {name} is taken.").format(name=name))
    user = user or User(username=name)
    user.set_password(password)
    user.is_superuser = True
    user.save()
    trail.record(trail.draft(Event.ADMIN_MADE, actor=user, name=name))
    return user


@exclusive("setup")
def set_administrator(user: User, is_one: bool, *, actor: User | None) -> None:
    if user.is_service:
        raise Forbidden(
            gettext("{username} is a service account, and cannot be an administrator.").format(
                username=user.username
            )
        )
    changed = User.objects.filter(pk=user.pk, is_superuser=not is_one).update(is_superuser=is_one)
    if needs_setup():
        raise Conflict(gettext("The desk needs one administrator. Make another first."))
    if changed:
        event = Event.ADMIN_MADE if is_one else Event.ADMIN_UNMADE
        trail.record(trail.draft(event, actor=actor, name=user.username))


@transaction.atomic
def save_profile(user: User, **preferences: str) -> None:
    if changes := {key: new for key, new in preferences.items() if getattr(user, key) != new}:
        User.objects.filter(pk=user.pk).update(**changes)
        why = "\n".join(f"{key}: {value}" for key, value in changes.items())
        trail.record(trail.draft(Event.PROFILE_SAVED, actor=user, why=why))


@transaction.atomic
def invite(user: User, *, actor: User | None = None, admin: bool = False) -> str:
    """The path of a link with which `user` sets a password, once."""
    if user.is_service:
        raise Forbidden(
            gettext("{username} is a service account: it uses tokens, not a password.").format(
                username=user.username
            )
        )
    if admin:
        set_administrator(user, True, actor=actor)
    trail.record(trail.draft(Event.INVITED, actor=actor, name=user.username))
    return password_path(user)


def password_path(user: User) -> str:
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", OWN_URLS, args=[uid, default_token_generator.make_token(user)])


@transaction.atomic
def record_sign_in(user: User, **_: object) -> None:
    trail.record(trail.draft(Event.SIGNED_IN, actor=user))


@transaction.atomic
def record_second_factor(
    change: str, user: User, authenticator: Authenticator, **_: object
) -> None:
    if authenticator.type != Authenticator.Type.RECOVERY_CODES:  # they come and go with the factor
        trail.record(trail.draft(Event.SECOND_FACTOR, actor=user, change=change))


@transaction.atomic
def reset_second_factor(user: User) -> None:
    if Authenticator.objects.filter(user=user).delete()[0]:
        trail.record(
            trail.draft(Event.SECOND_FACTOR, why=f"That of {user.username}.", change="removed")
        )

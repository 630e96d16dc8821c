"""Invitations and password resets by mail. No link here is built from a request's Host header."""

from django.conf import settings
from django.db import transaction
from django.db.models import Q
from django.http import HttpRequest
from django.utils.translation import get_language, gettext

from accounts import services
from accounts.models import User, declared_users, named_like
from console import languages
from console.models import Way
from console.notify import deliveries
from trail import services as trail
from trail.events import Event


def can_mail(user: User) -> bool:
    return bool(settings.SMTP_URL and user.email)


@transaction.atomic
def invite(user: User, *, actor: User) -> None:
    link = settings.LINK_URL + services.invite(user, actor=actor)
    with languages.of(user):
        text = gettext(
            "{actor} has invited you to Watchdesk. You will sign in as {name}.\n\n"
            "Choose your password here. The link works once, within three days.\n\n{link}\n"
        ).format(actor=actor, name=user.username, link=link)
        deliveries.add(Way.EMAIL, user, gettext("Your invitation to Watchdesk"), text)


@transaction.atomic
def reset(name_or_address: str) -> None:
    """A worker sends the mail, so that the reply does not wait longer for a name that exists."""
    named = Q(email__iexact=name_or_address)
    if len(alike := named_like(name_or_address)) == 1:
        named |= Q(pk=alike[0].pk)
    for user in declared_users().filter(named, is_service=False):
        # Someone who has only single sign-on must not get a way round it.
        if can_mail(user) and user.has_usable_password():
            link = settings.LINK_URL + services.password_path(user)
            with languages.of(user, otherwise=get_language()):
                text = gettext(
                    "Someone asked to reset the Watchdesk password of {name}. "
                    "If it was not you, ignore this.\n\n"
                    "Choose a new password here. The link works once, within three days.\n\n"
                    "{link}\n"
                ).format(name=user.username, link=link)
                deliveries.add(Way.EMAIL, user, gettext("Reset your Watchdesk password"), text)
            trail.record(trail.draft(Event.RESET_ASKED, name=user.username))


def ways_in(request: HttpRequest) -> dict[str, bool]:
    return {"has_mail": bool(settings.SMTP_URL), "has_sso": bool(settings.OIDC_ISSUER)}

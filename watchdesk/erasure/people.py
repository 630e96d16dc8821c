"""Erases what an account says of its holder. The name stays, since the trail is made of it."""

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db import transaction
from django.db.models import Q

from accounts.models import User
from common.errors import Conflict, NotFound
from common.text import canonical
from trail import losses
from trail.events import Event
from trail.models import Entry


def removed(name: str) -> User:
    user = User.objects.filter(username=name).first()
    if user is None:
        raise NotFound(f"There has never been a user {name!r}.")
    if user.is_active:
        raise Conflict(f"{name} is still a user. Remove them from the config first.")
    return user


@transaction.atomic
def erase(user: User, why: str) -> None:
    user.full_name = user.email = user.callback_url = user.time_zone = user.language = ""
    user.set_unusable_password()
    user.save()
    for table in EmailAddress, Authenticator, SocialAccount:
        table.objects.filter(user=user).delete()
    for rows in user.tokens, user.notices, user.views:
        rows.all().delete()
    declared = Q(
        event__startswith="config.", data=canonical({"kind": "user", "name": user.username})
    )
    linked = Q(
        event__in=[Event.SSO_LINKED, Event.SSO_SYNCED], data=canonical({"name": user.username})
    )
    own = Q(actor_id=user.pk, event__startswith="account.")
    entries = Entry.objects.filter(declared | linked | own)
    losses.erase(entries, what=f"the personal details of {user.username}", why=why)

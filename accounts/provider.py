"""The one OpenID Connect provider that the environment may name."""

from allauth.socialaccount.models import SocialAccount
from django.conf import settings

from accounts.models import User
from common.text import key_of


def key() -> str:
    """A subject is unique only within its issuer, so a link to one holds for no other."""
    return key_of(settings.OIDC_ISSUER)


def is_linked(user: User) -> bool:
    return bool(SocialAccount.objects.filter(user=user, provider=key()).exists())

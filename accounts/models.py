from django.contrib.auth.models import AbstractUser
from django.db import models

# Where a list of groups says who may do something, this name stands for Watchdesk's own agents.
AGENTS = "agents"
# Begins the names of the accounts under which they propose. No declared name has a colon.
AGENT_PREFIX = "watchdesk:"


class User(AbstractUser):
    """`username` is the config's `name`. An administrator is a Django superuser."""

    first_name = None  # type: ignore[assignment]
    last_name = None  # type: ignore[assignment]
    full_name = models.CharField(max_length=150, blank=True)
    is_service = models.BooleanField(default=False)
    # Where signed news of this user's own proposals is posted.
    callback_url = models.TextField(blank=True)
    away_until = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.full_name or self.username

    @property
    def is_agent(self) -> bool:
        return self.username.startswith(AGENT_PREFIX)

    def get_full_name(self) -> str:
        return str(self)

    def get_short_name(self) -> str:
        return self.username


class Token(models.Model):
    """Only the hash is kept. A token has at least 128 random bits, so a fast hash is enough."""

    digest = models.CharField(max_length=64, unique=True)
    issued_at = models.DateTimeField()

    class Meta:
        abstract = True


class UserToken(Token):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")


def declared_users() -> models.QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(username__startswith=AGENT_PREFIX)

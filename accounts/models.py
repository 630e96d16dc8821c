from collections.abc import Collection, Iterable

from django.contrib.auth.models import AbstractUser
from django.db import models

from common import clock
from common.prepared import prepared
from common.quick import QuickModel

# Where a list of groups says who may do something, this name stands for Watchdesk's own agents.
AGENTS = "agents"
# Begins the names of the accounts under which they propose. No declared name has a colon.
AGENT_PREFIX = "watchdesk:"


class Theme(models.TextChoices):
    SYSTEM = "system", "As my device has it"
    LIGHT = "light"
    DARK = "dark"


class Scope(models.TextChoices):
    READ = "read", "Read cases, proposals, runs and runbooks"
    TRIAGE = "triage", "Answer, claim and route cases"
    PROPOSE = "propose", "Propose actions, and carry out those that are approved"
    DECIDE = "decide", "Approve, reject, undo, and work a supervisor's switches"
    SEND = "send", "Send alerts and requests"
    EXPORT = "export", "Export cases, the trail and the auditor's pack"


class User(AbstractUser, QuickModel):
    """`username` is the config's `name`. An administrator is a Django superuser."""

    first_name = None  # type: ignore[assignment]
    last_name = None  # type: ignore[assignment]
    full_name = models.CharField(max_length=150, blank=True)
    is_service = models.BooleanField(default=False)
    # Where signed news of this user's own proposals is posted.
    callback_url = models.TextField(blank=True)
    away_until = models.DateTimeField(null=True)
    # Reads every queue and the whole trail.
    is_auditor = models.BooleanField(default=False)
    # Made by a single sign-on, so `apply --prune` leaves it alone.
    from_provider = models.BooleanField(default=False)
    # The groups that the last single sign-on gave, and that the next may take back.
    provided_groups = models.JSONField(default=list)

    # Where these are empty, the browser's are used.
    time_zone = models.CharField(max_length=64, blank=True)
    language = models.CharField(max_length=10, blank=True)
    theme = models.CharField(max_length=10, choices=Theme, default=Theme.SYSTEM)

    def __str__(self) -> str:
        return self.full_name or self.username

    @property
    def is_agent(self) -> bool:
        return self.username.startswith(AGENT_PREFIX)

    @property
    def sees_whole_desk(self) -> bool:
        return self.is_active and (self.is_superuser or self.is_auditor)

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
    label = models.CharField(max_length=100, blank=True)
    # With none, it can do all that its user can.
    scopes = models.JSONField(default=list)
    expires_at = models.DateTimeField(null=True)
    last_used_at = models.DateTimeField(null=True)

    @property
    def has_expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= clock.now()


class GroupMapping(models.Model):
    """Members of this group at the identity provider may sign in, and get these groups of ours."""

    name = models.CharField(max_length=255, unique=True)
    groups = models.JSONField(default=list)


def users_by_id(ids: Iterable[int | None]) -> dict[int | None, User]:
    wanted = set(filter(None, ids))
    return {user.pk: user for user in (_with_ids(wanted) if wanted else ())}


@prepared
def _with_ids(ids: Collection[int]) -> models.QuerySet[User]:
    return User.objects.filter(pk__among=ids)


def declared_users() -> models.QuerySet[User]:
    return User.objects.filter(is_active=True).exclude(username__startswith=AGENT_PREFIX)


def named_like(name: str) -> list[User]:
    """Those with this name in any case, or only the one who has it exactly.

    It folds as sign-in's throttle does, so every spelling of a name shares one limit. A database
    would fold fewer letters, or others.
    """
    names = User.objects.values_list("username", flat=True)
    alike = [each for each in names if each.lower() == name.lower()]
    return list(User.objects.filter(username__in=[name] if name in alike else alike))

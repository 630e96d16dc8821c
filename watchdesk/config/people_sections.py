"""The sections that say who people are."""

from collections.abc import Sequence

from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.db.models import Q, QuerySet

from accounts.models import GroupMapping, User, declared_users
from common.errors import Invalid
from watchdesk.config import schema
from watchdesk.config.sections import Section, groups


class Users(Section[schema.UserSpec]):
    kind = "user"

    def current(self) -> list[schema.UserSpec]:
        return self._specs(declared_users())

    def named(self, name: str) -> schema.UserSpec | None:
        return next(iter(self._specs(declared_users().filter(username=name))), None)

    def _specs(self, users: QuerySet[User]) -> list[schema.UserSpec]:
        return [
            schema.UserSpec.model_construct(
                name=user.username,
                groups=sorted(group.name for group in user.groups.all()),
                service=user.is_service,
                full_name=user.full_name,
                email=user.email,
                callback=user.callback_url or None,
                auditor=user.is_auditor,
            )
            for user in users.prefetch_related("groups")
        ]

    def write(self, specs: Sequence[schema.UserSpec]) -> None:
        for spec in specs:
            user = User.objects.filter(username=spec.name).first() or User(username=spec.name)
            if spec.service and user.is_superuser:
                raise Invalid(f"users.{spec.name}: an administrator cannot be a service account.")
            # The name may now be someone else's, or a script's token may now be a person's.
            if user.pk is None or not user.is_active or user.is_service != spec.service:
                user.set_unusable_password()
                user.last_login, user.from_provider, user.provided_groups = None, False, []
                if user.pk:
                    user.tokens.all().delete()
                    Authenticator.objects.filter(user=user).delete()
                    SocialAccount.objects.filter(user=user).delete()
            user.is_service, user.full_name, user.email = spec.service, spec.full_name, spec.email
            user.is_active, user.callback_url = True, spec.callback or ""
            user.is_auditor = spec.auditor
            user.save()
            user.groups.set(groups(spec.groups))

    def remove(self, names: Sequence[str]) -> None:
        for user in User.objects.filter(username__in=names):
            user.groups.clear()
        User.objects.filter(username__in=names).update(is_active=False)

    def spared(self) -> set[str]:
        spared = User.objects.filter(Q(is_superuser=True) | Q(from_provider=True))
        return set(spared.values_list("username", flat=True))

    def require_removable(self, name: str) -> None:
        if User.objects.filter(username=name, is_superuser=True).exists():
            raise Invalid(f"{name} is an administrator. Take that role away first, under People.")


class SsoGroups(Section[schema.SsoGroupSpec]):
    kind = "sign-on group"

    def current(self) -> list[schema.SsoGroupSpec]:
        return [
            schema.SsoGroupSpec(name=m.name, groups=m.groups) for m in GroupMapping.objects.all()
        ]

    def write(self, specs: Sequence[schema.SsoGroupSpec]) -> None:
        for spec in specs:
            GroupMapping.objects.update_or_create({"groups": spec.groups}, name=spec.name)

    def remove(self, names: Sequence[str]) -> None:
        GroupMapping.objects.filter(name__in=names).delete()

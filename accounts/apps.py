from functools import partial

from django.apps import AppConfig
from django.contrib.auth.signals import user_logged_in, user_login_failed


class AccountsConfig(AppConfig):
    name = "accounts"

    def ready(self) -> None:
        from allauth.account import signals as allauth
        from allauth.mfa.signals import (
            authentication_failed,
            authenticator_added,
            authenticator_removed,
        )

        from accounts import failures
        from accounts.assurance import keep_provider_time
        from accounts.services import record_second_factor, record_sign_in

        user_logged_in.connect(record_sign_in)
        user_login_failed.connect(failures.wrong_password)
        authentication_failed.connect(failures.wrong_code)
        allauth.user_logged_in.connect(keep_provider_time)
        authenticator_added.connect(partial(record_second_factor, "added"), weak=False)
        authenticator_removed.connect(partial(record_second_factor, "removed"), weak=False)

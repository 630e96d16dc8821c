from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordMixin, UsernameField

from accounts.models import User


class SetupForm(SetPasswordMixin, forms.Form):  # type: ignore[type-arg]
    username = UsernameField(
        max_length=150,
        validators=[User.username_validator],
        widget=forms.TextInput({"autofocus": True}),
    )
    password1, password2 = SetPasswordMixin.create_password_fields()

    def clean(self) -> dict[str, Any] | None:
        self.validate_passwords()
        self.validate_password_for_user(User(username=self.cleaned_data.get("username", "")))
        return super().clean()

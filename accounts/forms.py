from typing import Any

from django import forms
from django.contrib.auth.forms import SetPasswordMixin, UsernameField
from django.utils.translation import gettext_lazy
from pydantic import TypeAdapter, ValidationError

from accounts.models import User
from common.specs import Name, explain


def a_name(text: str) -> None:
    """One that the config file could hold."""
    try:
        TypeAdapter(Name).validate_python(text)
    except ValidationError as error:
        raise forms.ValidationError(f"{explain(error.errors())[0].capitalize()}.") from error


class SetupForm(SetPasswordMixin, forms.Form):  # type: ignore[type-arg]
    username = UsernameField(
        label=gettext_lazy("Username"),
        max_length=100,
        validators=[a_name],
        widget=forms.TextInput({"autofocus": True}),
    )
    password1, password2 = SetPasswordMixin.create_password_fields()

    def clean(self) -> dict[str, Any] | None:
        self.validate_passwords()
        self.validate_password_for_user(User(username=self.cleaned_data.get("username", "")))
        return super().clean()

from datetime import timedelta
from typing import Any

from django import forms

from accounts import tokens
from accounts.models import Scope


class TokenForm(forms.Form):
    label = forms.CharField(label="What it is for", max_length=100)
    scopes = forms.MultipleChoiceField(
        label="It may",
        choices=Scope.choices,
        initial=[Scope.READ],
        widget=forms.CheckboxSelectMultiple,
        help_text="A token never does more than its user may.",
        error_messages={"required": "Choose at least one."},
    )
    days = forms.TypedChoiceField(
        label="It expires",
        choices=[
            (7, "In a week"),
            (30, "In 30 days"),
            (90, "In 90 days"),
            (365, "In a year"),
            (0, "Never"),
        ],
        coerce=int,
        initial=90,
    )

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data
        return tokens.terms(data["label"], data["scopes"], timedelta(days=data["days"]))

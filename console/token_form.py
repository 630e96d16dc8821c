from datetime import timedelta
from typing import Any

from django import forms
from django.utils.translation import gettext_lazy

from accounts import tokens
from accounts.models import Scope
from console.words import translated


class TokenForm(forms.Form):
    label = forms.CharField(label=gettext_lazy("What it is for"), max_length=100)
    scopes = forms.MultipleChoiceField(
        label=gettext_lazy("It may"),
        choices=lambda: [(scope, translated(label)) for scope, label in Scope.choices],
        initial=[Scope.READ],
        widget=forms.CheckboxSelectMultiple,
        help_text=gettext_lazy("A token never does more than its user may."),
        error_messages={"required": gettext_lazy("Choose at least one.")},
    )
    days = forms.TypedChoiceField(
        label=gettext_lazy("It expires"),
        choices=[
            (7, gettext_lazy("In a week")),
            (30, gettext_lazy("In 30 days")),
            (90, gettext_lazy("In 90 days")),
            (365, gettext_lazy("In a year")),
            (0, gettext_lazy("Never")),
        ],
        coerce=int,
        initial=90,
    )

    def terms(self) -> dict[str, Any]:
        data = self.cleaned_data
        return tokens.terms(data["label"], data["scopes"], timedelta(days=data["days"]))

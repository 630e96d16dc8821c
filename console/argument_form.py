"""A form for an action's arguments, made from their JSON Schema. The schema does the checking."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.html import escape

from approvals.arguments import shown

REASON = "reason"
PREFIX = "argument-"


class ArgumentForm(forms.Form):
    def __init__(
        self, schema: dict[str, Any], data: Mapping[str, Any] | None, known: Mapping[str, str]
    ) -> None:
        """`known` prefills the arguments that share a name with one of the case's entities."""
        super().__init__(data, label_suffix="")
        self.choices: dict[str, dict[str, object]] = {}
        for name, rules in schema.get("properties", {}).items():
            rules = rules if isinstance(rules, dict) else {}
            field = self.fields[PREFIX + name] = self._field(name, rules)
            field.label = rules.get("title", name)
            # Django treats help text as HTML.
            field.help_text = escape(rules.get("description", ""))
            field.required = name in schema.get("required", ())
            if (initial := known.get(name, rules.get("default"))) is not None:
                field.initial = shown(initial) if name in self.choices else initial
        self.fields[REASON] = forms.CharField(
            label="Why", widget=forms.Textarea({"rows": 3}), help_text="Approvers read this."
        )

    def arguments(self) -> dict[str, Any]:
        given = {
            name.removeprefix(PREFIX): value
            for name, value in self.cleaned_data.items()
            if name != REASON and value not in (None, "")
        }
        return {
            name: self.choices[name][value] if name in self.choices else _plain(value)
            for name, value in given.items()
        }

    def so_far(self) -> dict[str, Any]:
        """The arguments as they stand, for a preview."""
        if self.is_bound:
            self.is_valid()
            return self.arguments()
        initial = {name.removeprefix(PREFIX): field.initial for name, field in self.fields.items()}
        return {name: value for name, value in initial.items() if value is not None}

    def _field(self, name: str, rules: dict[str, Any]) -> forms.Field:
        kind = rules.get("type")
        if options := rules.get("enum", [True, False] if kind == "boolean" else []):
            self.choices[name] = {shown(option): option for option in options}
            return forms.ChoiceField(choices=[("", ""), *((c, c) for c in self.choices[name])])
        if kind == "integer":
            return forms.IntegerField()
        if kind == "number":
            return forms.FloatField()
        if kind in ("array", "object"):
            return forms.JSONField(widget=forms.Textarea({"rows": 3, "placeholder": "JSON"}))
        return forms.CharField()


def _plain(value: object) -> object:
    """Someone who types 40 means 40, not 40.0."""
    return int(value) if isinstance(value, float) and value.is_integer() else value

"""A form for an action's arguments, made from their JSON Schema. The schema does the checking."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.html import escape
from django.utils.translation import gettext

from approvals.arguments import shown

REASON = "reason"
PREFIX = "argument-"


class ArgumentForm(forms.Form):
    def __init__(
        self,
        schema: dict[str, Any],
        data: Mapping[str, Any] | None,
        known: Mapping[str, Any],
        *,
        defaults: bool = True,
    ) -> None:
        """`known` prefills the arguments of the same names."""
        super().__init__(data, label_suffix="")
        self.choices: dict[str, dict[str, object]] = {}
        for name, rules in schema.get("properties", {}).items():
            rules = rules if isinstance(rules, dict) else {}
            field = self.fields[PREFIX + name] = self._field(name, rules)
            field.label = rules.get("title", name)
            # Django treats help text as HTML.
            field.help_text = escape(rules.get("description", ""))
            field.required = name in schema.get("required", ())
            if (initial := known.get(name, rules.get("default") if defaults else None)) is not None:
                if isinstance(initial, str) and "\n" in initial and name not in self.choices:
                    field.widget = forms.Textarea({"rows": 4})
                field.initial = shown(initial) if name in self.choices else initial

    def ask_why(self, suggested: str) -> None:
        self.fields[REASON] = forms.CharField(
            label=gettext("Why"),
            widget=forms.Textarea({"rows": 3}),
            help_text=gettext("Approvers read this."),
            initial=suggested,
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

    def changed(self, before: dict[str, Any]) -> dict[str, Any]:
        """`before`, with only what its reader touched replaced: a form respells the rest."""
        touched = {name.removeprefix(PREFIX) for name in self.changed_data if _differs(self[name])}
        kept = {name: value for name, value in before.items() if name not in touched}
        return kept | {name: value for name, value in self.arguments().items() if name in touched}

    def so_far(self) -> dict[str, Any]:
        """The arguments as they stand, for a preview."""
        if self.is_bound:
            self.is_valid()
            return self.arguments()
        initial = {name.removeprefix(PREFIX): field.initial for name, field in self.fields.items()}
        return {
            name: value for name, value in initial.items() if value is not None and name != REASON
        }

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


def _differs(field: forms.BoundField) -> bool:
    """Apart from the line ends and outer spaces that a browser and a form change."""
    return str(field.data).replace("\r\n", "\n").strip() != str(field.initial).strip()

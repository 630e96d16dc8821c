from typing import Any

from django import forms
from django.utils.text import capfirst
from django.utils.translation import gettext
from pydantic import ValidationError

from common.specs import Item, explain
from watchdesk.admin import fields, wording
from watchdesk.config.catalog import spec_of
from watchdesk.config.sections import given


class ItemForm(forms.Form):
    """One item of any section. Once it is valid, `spec` is what it declares."""

    spec: Item

    def __init__(self, key: str, before: Item | None, data: Any = None) -> None:
        super().__init__(data, label_suffix="")
        self.key, self.before = key, given(before) if before else {}
        keys = spec_of(key).model_fields
        for name in sorted(keys, key=lambda name: (name != "name", not keys[name].is_required())):
            info, field = keys[name], fields.field_for(name, keys[name])
            field.required, field.label = info.is_required(), wording.label(name)
            field.help_text = f"{wording.hint(key, name)} {getattr(field, 'hint', '')}".strip()
            field.initial = fields.initial(field, self.before.get(name), info)
            if example := wording.example(key, name):
                field.widget.attrs["placeholder"] = gettext("For example:\n{example}").format(
                    example=example
                )
            self.fields[name] = field
        self.fields["name"].disabled = before is not None

    def clean(self) -> None:
        if self.errors:
            return
        # What was not touched stays just as it is, even where a field could not show all of it.
        kept = {name: value for name, value in self.before.items() if name not in self.changed_data}
        typed = {
            name: value for name, value in self.cleaned_data.items() if value not in (None, "")
        }
        try:
            self.spec = spec_of(self.key).model_validate(typed | kept)
        except ValidationError as error:
            for fault in explain(error.errors()):
                self.add_fault(fault)

    def add_fault(self, fault: str) -> None:
        """Put "where: what" beside the field that it names, if it names one."""
        where, _, what = fault.partition(": ")
        name, _, inside = where.partition(".")
        if what and name in self.fields:
            text = f"{inside}: {what}" if inside else capfirst(what)
            self.add_error(name, f"{text.rstrip('.')}.")
        else:
            self.add_error(None, f"{capfirst(fault).rstrip('.')}.")

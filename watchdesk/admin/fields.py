"""A form field for each key of a spec. It gives what a file would, and the spec judges that."""

from datetime import date, datetime, timedelta
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from django import forms
from django.utils.translation import gettext_lazy
from pydantic.fields import FieldInfo

from common import yaml_text
from common.errors import Invalid
from common.text import spell_duration
from console.rule_form import MOMENT
from triage.formats import format_names
from triage.models import Queue
from watchdesk.admin.wording import PROSE
from watchdesk.config.writing import as_yaml


class Words(forms.CharField):
    def to_python(self, value: Any) -> Any:
        return str(super().to_python(value)).replace("\r\n", "\n")


class Names(Words):
    """Where a key may be left out, that usually means "all", and only [] means "none"."""

    widget = forms.Textarea({"class": "grows", "rows": 2, "spellcheck": "false"})
    hint = gettext_lazy("Put one on each line.")

    def clean(self, value: Any) -> list[str] | None:
        text = super().clean(value)
        if text == "[]":
            return []
        return [line.strip() for line in text.split("\n") if line.strip()] or None


class Yaml(Words):
    widget = forms.Textarea({"class": "code grows", "rows": 2, "spellcheck": "false"})
    hint = gettext_lazy("Write it in YAML.")

    def clean(self, value: Any) -> Any:
        try:
            return yaml_text.load(super().clean(value), "This")
        except Invalid as refusal:
            raise forms.ValidationError(str(refusal)) from refusal


def field_for(name: str, info: FieldInfo) -> forms.Field:
    kind = _bare(info.annotation)
    if name == "queue":
        return _choice(Queue.objects.filter(is_active=True).values_list("name", flat=True), info)
    if name == "format":
        return _choice(format_names(), info)
    if get_origin(kind) is Literal:
        return _choice(get_args(kind), info)
    if get_origin(kind) is list and _bare(get_args(kind)[0]) is str:
        return Names()
    if kind is bool:
        return forms.BooleanField()
    if kind is int:
        return forms.IntegerField()
    if kind is float:
        return forms.FloatField()
    if kind is date:
        return forms.DateField(widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"))
    if kind is datetime:
        return forms.DateTimeField(widget=MOMENT)
    if kind in (str, timedelta):
        return Words(
            widget=forms.Textarea({"class": "grows", "rows": 2}) if name in PROSE else None
        )
    # Not stripped, since its first line's indent counts.
    return Yaml(strip=False)


def initial(field: forms.Field, value: Any, info: FieldInfo) -> Any:
    """`value`, which is as JSON has it, in the shape that `field` shows. With none, the default."""
    if value is None and isinstance(info.default, timedelta):
        return spell_duration(info.default)
    if value is None:
        return info.default if isinstance(info.default, str | int | float) else None
    if isinstance(field, Names):
        return "\n".join(value) or "[]"
    if isinstance(field, Yaml):
        return as_yaml(value)
    if isinstance(field, forms.DateTimeField):
        return datetime.fromisoformat(value).replace(second=0, microsecond=0)
    return date.fromisoformat(value) if isinstance(field, forms.DateField) else value


def _choice(names: Any, info: FieldInfo) -> forms.ChoiceField:
    blank = [("", "")] if info.is_required() or info.default is None else []
    return forms.ChoiceField(choices=[*blank, *((name, name) for name in names)])


def _bare(annotation: Any) -> Any:
    """Without its constraints, and its leave to be None."""
    if get_origin(annotation) is Annotated:
        return _bare(get_args(annotation)[0])
    if get_origin(annotation) in (Union, UnionType):
        kinds = [kind for kind in get_args(annotation) if kind is not NoneType]
        return _bare(kinds[0]) if len(kinds) == 1 else annotation
    return annotation

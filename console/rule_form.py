import json
import re
from datetime import timedelta
from typing import Any

from django import forms
from django.utils.text import slugify
from django.utils.translation import gettext, gettext_lazy

from common import clock
from common.errors import Invalid
from common.text import shorten
from triage import conditions, signatures
from triage.models import Case, Rule
from triage.vocabulary import Severity

REVIEW_AFTER = timedelta(days=90)
LONGEST_REVIEW = timedelta(days=2 * 366)
MOMENT = forms.DateTimeInput({"type": "datetime-local"}, format="%Y-%m-%dT%H:%M")


class RuleForm(forms.Form):
    name = forms.RegexField(
        r"^\w[\w.@+-]*$",
        label=gettext_lazy("Name"),
        max_length=100,
        error_messages={
            "invalid": gettext_lazy("Use letters, digits and . @ + - _, with no spaces.")
        },
    )
    condition = forms.CharField(
        label=gettext_lazy("Condition"),
        widget=forms.Textarea({"rows": 3, "class": "code", "spellcheck": "false"}),
        help_text=gettext_lazy(
            "CEL over title, host, ip, user, severity, source, asset, fields, lookups."
        ),
    )
    rationale = forms.CharField(
        label=gettext_lazy("Rationale"),
        max_length=10_000,
        widget=forms.Textarea({"rows": 2}),
        help_text=gettext_lazy("Every case that it closes shows this as the reason."),
    )
    review_by = forms.DateField(
        label=gettext_lazy("Review by"),
        required=False,
        widget=forms.DateInput({"type": "date"}, format="%Y-%m-%d"),
        help_text=gettext_lazy("It stops after this day, in UTC."),
    )
    starts_at = forms.DateTimeField(
        required=False, widget=MOMENT, label=gettext_lazy("Window starts")
    )
    ends_at = forms.DateTimeField(
        required=False,
        widget=MOMENT,
        label=gettext_lazy("Window ends"),
        help_text=gettext_lazy(
            "Only for maintenance, in your time zone. What still fires then reopens."
        ),
    )
    critical_assets = forms.CharField(
        label=gettext_lazy("Critical assets"),
        required=False,
        help_text=gettext_lazy("The critical assets on which it may close, with commas between."),
    )

    def clean_condition(self) -> str:
        try:
            conditions.check(self.cleaned_data["condition"])
        except Invalid as refusal:
            raise forms.ValidationError(
                f"{str(refusal)[0].upper()}{str(refusal)[1:]}."
            ) from refusal
        return str(self.cleaned_data["condition"])

    def clean_critical_assets(self) -> list[str]:
        return sorted(
            {name.strip() for name in self.cleaned_data["critical_assets"].split(",")} - {""}
        )

    def clean(self) -> dict[str, Any]:
        data, now = self.cleaned_data, clock.now()
        review_by, starts_at, ends_at = map(data.get, ["review_by", "starts_at", "ends_at"])
        if not (review_by or ends_at):
            self.add_error(
                "review_by", gettext("Give a review date, or the end of a maintenance window.")
            )
        elif review_by and not now.date() <= review_by <= (now + LONGEST_REVIEW).date():
            self.add_error("review_by", gettext("Choose a day within the next two years."))
        if ends_at and not max(now, starts_at or now) < ends_at <= now + LONGEST_REVIEW:
            self.add_error(
                "ends_at", gettext("It must end after it starts, in the next two years.")
            )
        return data

    def fill(self, rule: Rule) -> None:
        """With as much as is valid, so that a backtest needs only the condition."""
        self.is_valid()
        for name, value in self.cleaned_data.items():
            if name != "name" or rule.pk is None:
                setattr(rule, name, value)


def initial(rule: Rule) -> dict[str, Any]:
    values = {name: getattr(rule, name) for name in RuleForm.base_fields}
    return values | {"critical_assets": ", ".join(rule.critical_assets)}


def suggest(rule: Rule, case: Case | None) -> None:
    """Start a rule that covers `case`, and as little else as it can."""
    rule.review_by = (clock.now() + REVIEW_AFTER).date()
    if case is None:
        return
    firing = case.alerts.filter(is_resolved=False)
    earlier = Case.objects.filter(key=case.key).order_by("-last_seen").values_list("title")[:20]
    if firing.exclude(title=case.title).exists() or len(set(earlier)) > 1:
        pieces = signatures.VARIABLE.split(case.title.lower())
        literal = (re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", piece) for piece in pieces)
        terms = [f"title.matches({_quoted('(?i)^' + r'[0-9a-z.,:@_+-]+'.join(literal) + '$')})"]
    else:
        terms = [f"title == {_quoted(case.title)}"]
    if case.entities:
        kind, value = case.entities[0]
        named = kind in ("host", "ip", "user")
        terms.append(f"{kind} == {_quoted(value)}" if named else f"{_quoted(value)} in entities")
    levels = [label for level, label in Severity.choices if level <= case.severity]
    rule.condition = " && ".join([*terms, f"severity in {json.dumps(levels)}"])
    rule.name = f"{slugify(signatures.signature(case.title))[:40].strip('-_') or 'rule'}-{case.pk}"
    where = f" on {case.entity}" if case.entity else ""
    rule.rationale = f"“{shorten(case.title, 100)}”{where} is known noise, like case {case.pk}."


def _quoted(text: str) -> str:
    """JSON's escapes are all CEL's too."""
    return json.dumps(text, ensure_ascii=False)

"""From an empty desk to a queue, a source with its token, and the first alert."""

import json

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods

from accounts import tokens
from accounts.forms import a_name
from accounts.models import User
from common.errors import Conflict
from console.pages import Request, base_url, for_administrators
from triage import lifecycle
from triage.formats import format_names
from triage.intake import bodies
from triage.models import Queue, Source
from watchdesk.config.applying import apply
from watchdesk.config.schema import Config, QueueSpec, SourceSpec

TEST_ALERT = {"title": "A test alert from the set-up page", "host": "example", "severity": "low"}


class StartForm(forms.Form):
    queue = forms.CharField(
        label=gettext_lazy("Queue"),
        initial="security",
        validators=[a_name],
        help_text=gettext_lazy(
            "Where its cases will wait. The groups analysts and supervisors will work it."
        ),
    )
    source = forms.CharField(
        label=gettext_lazy("Source"),
        initial="scripts",
        validators=[a_name],
        help_text=gettext_lazy("A name for whatever sends the alerts."),
    )
    format = forms.ChoiceField(
        label=gettext_lazy("Format"),
        choices=lambda: [(name, name) for name in format_names()],
        initial="generic",
        help_text=gettext_lazy("Choose generic for your own scripts, or to try things out."),
    )


@require_http_methods(["GET", "POST"])
@for_administrators
def start(request: Request) -> HttpResponse:
    sources = Source.objects.filter(is_active=True).select_related("queue").order_by("pk")
    source, form, issued = sources.first(), StartForm(request.POST or None, label_suffix=""), None
    if source is None and form.is_valid():
        issued = _set_up(request.user, **form.cleaned_data)
        source = sources.first()
    elif source and source.format == "generic" and "test" in request.POST:
        bodies.receive(source, json.dumps(TEST_ALERT).encode())
        if not request.htmx:
            return redirect("admin-start")
    case = source.queue.cases.order_by("started_at", "pk").first() if source else None
    if request.htmx and case is None:
        # Swapping the same words in again would have a screen reader repeat them.
        return HttpResponse(status=204)
    context = {
        "form": form,
        "source": source,
        "issued": issued,
        "base_url": base_url(request),
        "case": case,
    }
    return render(request, f"admin/{'first_alert' if request.htmx else 'start'}.html", context)


def _set_up(actor: User, queue: str, source: str, format: str) -> str:
    """Returns the source's token."""
    with lifecycle.changing_cases():
        if Source.objects.filter(is_active=True).exists():
            raise Conflict(gettext("Someone has just added a source. Open this page again."))
        is_new = not Queue.objects.filter(name=queue, is_active=True).exists()
        first = QueueSpec(name=queue, analysts=["analysts"], supervisors=["supervisors"])
        sender = SourceSpec(name=source, format=format, queue=queue)
        apply(Config(queues=[first] if is_new else [], sources=[sender]), actor=actor)
        made = Source.objects.get(name=source)
        return tokens.issue(made.tokens, kind="source", name=source, actor=actor)

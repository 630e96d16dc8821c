"""Everyone's tokens. An administrator issues none in a person's name, which could sign for them."""

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_http_methods

from accounts import tokens as service
from accounts.models import UserToken, declared_users
from console.pages import Request, for_administrators, number
from console.token_form import TokenForm
from triage.models import Source, SourceToken


class ServiceTokenForm(TokenForm):
    user = forms.ModelChoiceField(
        declared_users().filter(is_service=True).order_by("username"),
        label=gettext_lazy("Service account"),
    )
    field_order = ["user"]


@require_http_methods(["GET", "POST"])
@for_administrators
def tokens(request: Request) -> HttpResponse:
    posted, actor = request.POST, request.user
    if "revoke" in posted or "revoke-source" in posted:
        _revoke(request)
        messages.success(request, gettext("The token is revoked."))
        return redirect("admin-tokens")
    sources = Source.objects.filter(is_active=True).order_by("name")
    form, issued = ServiceTokenForm(posted if "user" in posted else None), None
    if "source" in posted:
        source = get_object_or_404(sources, pk=number(posted["source"]))
        issued = service.issue(source.tokens, kind="source", name=source.name, actor=actor)
    elif form.is_valid():
        user, terms = form.cleaned_data["user"], form.terms()
        issued = service.issue(user.tokens, kind="user", name=user.username, actor=actor, **terms)
        form = ServiceTokenForm()
    context = {
        "form": form,
        "issued": issued,
        "has_services": declared_users().filter(is_service=True).exists(),
        "sources": sources.prefetch_related("tokens"),
        "tokens": UserToken.objects.filter(user__in=declared_users())
        .select_related("user")
        .order_by("user__username", "-pk"),
    }
    return render(request, "admin/tokens.html", context)


def _revoke(request: Request) -> None:
    if token_id := number(request.POST.get("revoke")):
        user = get_object_or_404(UserToken, pk=token_id).user
        service.revoke(user.tokens, token_id, kind="user", name=user.username, actor=request.user)
    else:
        token = get_object_or_404(SourceToken, pk=number(request.POST.get("revoke-source")))
        source = token.source
        service.revoke(source.tokens, token.pk, kind="source", name=source.name, actor=request.user)

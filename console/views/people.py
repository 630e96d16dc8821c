from allauth.mfa.models import Authenticator
from allauth.socialaccount.models import SocialAccount
from django.contrib import messages
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from accounts import provider, services
from accounts.models import declared_users
from common import clock
from console import mailed_links
from console.pages import Request, base_url, for_administrators, number


@require_http_methods(["GET", "POST"])
@for_administrators
def people(request: Request) -> HttpResponse:
    active, actor, form = declared_users(), request.user, request.POST
    listed = active.annotate(
        has_second_factor=Exists(Authenticator.objects.filter(user=OuterRef("pk"))),
        is_linked=Exists(
            SocialAccount.objects.filter(user=OuterRef("pk"), provider=provider.key())
        ),
    )
    context: dict[str, object] = {
        "people": listed.prefetch_related("groups").order_by("username"),
        "now": clock.now(),
    }
    if request.method == "GET":
        return render(request, "console/people.html", context)
    chosen = form.get("invite") or form.get("promote") or form.get("demote")
    person = get_object_or_404(active, pk=number(chosen))
    if "invite" not in form:
        services.set_administrator(person, "promote" in form, actor=actor)
        return redirect("home" if person == actor else "people")
    if mailed_links.can_mail(person):
        mailed_links.invite(person, actor=actor)
        messages.success(
            request, gettext("The invitation is on its way to {email}.").format(email=person.email)
        )
        return redirect("people")
    context |= {"invited": person, "link": base_url(request) + services.invite(person, actor=actor)}
    return render(request, "console/people.html", context)

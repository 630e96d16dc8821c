from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext, ngettext
from django.views.decorators.http import require_http_methods

from common.errors import Invalid
from console import deeds
from console.listing import IN_A_ROW, Listing
from console.pages import Request, signed_in
from console.words import word
from triage import batches, rights
from triage.vocabulary import Verdict

CHECKED = "version", "lead"


@require_http_methods(["GET", "POST"])
@signed_in
def batch(request: Request, name: str) -> HttpResponse:
    """Shows the ticked cases, or else the first that the filters find, and then answers them."""
    user = request.user
    listing = Listing.asked_for(request, rights.queue_named(user, name))
    context: dict[str, object] = {"listing": listing, "most": batches.MOST}
    if request.method == "GET":
        ticked = list(deeds.shown_in(request.GET))
        cases = (
            listing.queue.cases.filter(pk__in=ticked) if ticked else listing.first(batches.MOST + 1)
        )
        found = list(cases.only(*IN_A_ROW, *CHECKED).order_by(*listing.order)[: batches.MOST + 1])
        judged = [(case, batches.why_not(case, user)) for case in found[: batches.MOST]]
        mergeable = [
            case
            for case, _ in judged
            if listing.may_work and not (case.is_closed or case.is_request or case.lead_id)
        ]
        context |= {
            "touched": [case for case, reason in judged if not reason],
            "skipped": [(case, reason) for case, reason in judged if reason],
            "mergeable": mergeable,
            "makes_real": {case.verdict == Verdict.REAL for case in mergeable} == {True, False},
            "has_more": len(found) > batches.MOST,
        }
        return render(request, "console/queue/batch.html", context)
    if (verdict := request.POST.get("do")) not in Verdict.values:
        raise Invalid(gettext("Choose a verdict."))
    note, shown = request.POST.get("note", ""), deeds.shown_in(request.POST)
    result = batches.give_verdicts(shown, actor=user, verdict=Verdict(verdict or ""), note=note)
    number = len(result.answered)
    said = ngettext("{number} case marked {verdict}.", "{number} cases marked {verdict}.", number)
    messages.success(request, said.format(number=number, verdict=word(verdict)))
    if result.skipped:
        context |= {"skipped": result.skipped, "is_done": True}
        return render(request, "console/queue/batch.html", context)
    return redirect(f"{reverse('queue', args=[name])}?{listing.parameters}")

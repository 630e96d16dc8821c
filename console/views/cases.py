from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import push_url

from approvals.selectors import visible_proposals
from common.errors import Invalid, NotFound
from console.evidence import Evidence
from console.listing import Listing
from console.pages import Request, number, signed_in
from triage import requests, rights, selectors, verdicts
from triage.models import Case
from triage.vocabulary import Verdict


@require_GET
@signed_in
def case(request: Request, id: int) -> HttpResponse:
    case = _case(request, id)
    tab = "auto" if case.is_auto_closed else "closed" if case.is_closed else "open"
    listing = Listing.asked_for(request, case.queue, default_tab=tab)
    context = {"listing": listing, "case": case, "evidence": Evidence(case, request.user)}
    return render(request, f"console/{'case/pane' if request.htmx else 'queue/page'}.html", context)


@require_GET
@signed_in
def alerts(request: Request, id: int) -> HttpResponse:
    # Those whom a proposal has reached see its evidence in full.
    evidence_for = (
        visible_proposals(request.user).filter(case__in=Case.objects.filter(pk=id)).first()
    )
    case = evidence_for.case if evidence_for and evidence_for.case else _case(request, id)
    last = case.alerts.filter(pk=number(request.GET.get("after")) or 0).first()
    if last is None:
        raise NotFound("That alert is no longer in this case.")
    evidence = Evidence(case, request.user)
    context = {
        "case": case,
        "evidence": evidence,
        "alerts": evidence.alerts_before(last),
        "more": True,
    }
    return render(request, "console/case/alert_rows.html", context)


@require_GET
@signed_in
def activity(request: Request, id: int) -> HttpResponse:
    """The parts of a case that move while a proposal is under way."""
    case = _case(request, id)
    context = {"case": case, "evidence": Evidence(case, request.user)}
    return render(request, "console/case/activity_update.html", context)


@require_POST
@signed_in
def act(request: Request, id: int) -> HttpResponse:
    before = _case(request, id)
    case = _perform(request, id)
    listing, moved = Listing.asked_for(request, before.queue), case.queue_id != before.queue_id
    left = moved or (case.is_closed and listing.is_waiting)
    shown = listing.next_to_work(number(request.POST.get("next"))) if left else case
    path = reverse("case", args=[shown.pk]) if shown else reverse("queue", args=[before.queue.name])
    url = f"{path}?{listing.parameters}"
    if not request.htmx:
        return redirect(url)
    context = {
        "listing": listing,
        "case": shown,
        "evidence": Evidence(shown, request.user) if shown else None,
        "answered": case,
        "left": left,
    }
    return push_url(render(request, "console/case/answered.html", context), url)


def _perform(request: Request, id: int) -> Case:
    """Do what the pressed button says."""
    do, actor, note = request.POST.get("do", ""), request.user, request.POST.get("note", "")
    version = number(request.POST.get("version"))
    if do in Verdict.values:
        case = verdicts.give_verdict(
            id, actor=actor, verdict=Verdict(do), note=note, version=version
        )
        said = f"marked {do}" + (
            ". It stays open until it is resolved" if do == Verdict.REAL else ""
        )
    elif do == "resolve":
        case, said = verdicts.resolve(id, actor=actor, note=note, version=version), "resolved"
    elif do == "reopen":
        case, said = verdicts.reopen(id, actor=actor, note=note), "reopened"
    elif do in ("claim", "take-over"):
        case, said = verdicts.claim(id, actor=actor, take_over=do == "take-over"), "claimed"
    elif do == "release":
        case, said = verdicts.release(id, actor=actor), "released"
    elif queue := request.POST.get("send-to") or (do == "send" and request.POST.get("queue")):
        case = requests.send_to(id, actor=actor, queue=queue, note=note, version=version)
        said = f"sent to {case.queue}"
    elif do in ("ask", "tell"):
        text = request.POST.get("message", "")
        case = requests.write_to_requester(id, actor=actor, text=text, is_question=do == "ask")
        said = "has your message, for its requester"
    else:
        raise Invalid("Choose a queue." if do == "send" else "Choose what to do with the case.")
    link = reverse("case", args=[case.pk]) if rights.sees(actor, case.queue_id) else ""
    messages.success(request, f"{case} {said}.", extra_tags=link)
    return case


def _case(request: Request, id: int) -> Case:
    return selectors.one(
        selectors.visible_cases(request.user).select_related("queue", "source"), id
    )

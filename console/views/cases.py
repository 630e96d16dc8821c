from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import push_url

from approvals.selectors import visible_proposals
from common.errors import Conflict, NotFound
from console import deeds, presence
from console.evidence import Evidence
from console.listing import PAGE, Listing
from console.pages import Request, number, signed_in
from triage import lifecycle, reshaping, rights, selectors
from triage.models import Case, Queue
from triage.vocabulary import Verdict

RELISTING = ("undo", "merge", "split-off")


@require_GET
@signed_in
def case(request: Request, id: int) -> HttpResponse:
    case = selectors.one(request.user, id)
    tab = "auto" if case.is_auto_closed else "closed" if case.is_closed else "open"
    listing = Listing.asked_for(request, case.queue, default_tab=tab)
    context = {"listing": listing, "case": case, "evidence": Evidence(case, request.user)}
    is_part = request.htmx and not request.htmx.history_restore_request
    return render(request, f"console/{'case/pane' if is_part else 'queue/page'}.html", context)


@require_GET
@signed_in
def alerts(request: Request, id: int) -> HttpResponse:
    # Those whom a proposal has reached see its evidence in full.
    proposal = visible_proposals(request.user).filter(case__in=Case.objects.filter(pk=id)).first()
    case = (proposal and proposal.case) or selectors.one(request.user, id)
    last = case.alerts.filter(pk=number(request.GET.get("after")) or 0).first()
    if last is None:
        raise NotFound(gettext("That alert is no longer in this case."))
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
    case = selectors.one(request.user, id)
    context = {"case": case, "evidence": Evidence(case, request.user)}
    return render(request, "console/case/activity_update.html", context)


@require_POST
@signed_in
def act(request: Request, id: int) -> HttpResponse:
    before, user, do = selectors.one(request.user, id), request.user, request.POST.get("do")
    listing = Listing.asked_for(request, before.queue)
    # In one transaction, so that two people who answer together are led to different cases.
    with lifecycle.changing_cases():
        case, is_done = _perform(request, before)
        has_left = case.queue_id != before.queue_id or (
            listing.is_waiting and bool(case.is_closed or case.snoozed_until)
        )
        moves_on = has_left or (listing.is_waiting and do == Verdict.REAL)
        below = [pk for each in request.POST.get("next", "").split()[:PAGE] if (pk := number(each))]
        shown = listing.next_to_work(below, presence.of_others(user)) if moves_on else case
        # With nothing else to work, a real case stays on screen: all is not clear.
        shown = shown or (None if has_left else case)
        if shown:
            presence.note(user, shown.pk)
    path = reverse("case", args=[shown.pk]) if shown else reverse("queue", args=[before.queue.name])
    url = f"{path}?{listing.parameters}"
    if not request.htmx:
        return redirect(url)
    context = {
        "listing": listing,
        "case": shown,
        "evidence": Evidence(shown, user) if shown else None,
        "answered": case,
        "has_left": has_left,
        "undoable": is_done and do in Verdict.values and case,
        # Only where the reader's own deed, or the end of their rows, calls for it.
        "relists": do in RELISTING or (moves_on and shown and shown.pk not in below),
    }
    return push_url(render(request, "console/case/answered.html", context), url)


@require_POST
@signed_in
def watch(request: Request, id: int) -> HttpResponse:
    """An open page says that it is there, and hears who else is and what has changed."""
    shown = number(request.POST.get("version"))
    # It can cross its own page's verdict, and must not call its reader back from the next case.
    with lifecycle.changing_cases():
        case = selectors.one(request.user, id)
        is_answered = selectors.is_stale(case, shown)
        if rights.works(request.user, case.queue_id) and not is_answered:
            presence.note(request.user, id)
    context = {
        "case": case,
        "other": presence.of_others(request.user).get(id),
        "is_answered": is_answered,
        "has_changed": shown is not None and shown < case.version,
    }
    return render(request, "console/case/watch.html", context)


@require_GET
@signed_in
def choices(request: Request, id: int) -> HttpResponse:
    """The people and queues of the More menu, which few readers open."""
    case = selectors.one(request.user, id)
    context = {
        "case": case,
        "people": rights.workers_in(case.queue_id).exclude(pk=case.claimed_by_id or 0),
        "queues": Queue.objects.filter(is_active=True).exclude(pk=case.queue_id).order_by("name"),
    }
    return render(request, "console/case/choices.html", context)


@require_GET
@signed_in
def split(request: Request, id: int) -> HttpResponse:
    case = selectors.one(request.user, id)
    kinds = list(reshaping.kinds_in(case))
    examples = case.alerts.defer("original").in_bulk([kind["example"] for kind in kinds])
    context = {"case": case, "kinds": [(kind, examples[kind["example"]]) for kind in kinds]}
    return render(request, "console/case/split.html", context)


def _perform(request: Request, before: Case) -> tuple[Case, bool]:
    """The case as it then stands, and whether the deed was done."""
    try:
        case, said = deeds.perform(before.pk, request.user, request.POST)
    except Conflict as refusal:
        case = selectors.one(request.user, before.pk)
        # Someone else has closed it. That is no reason to stop, unless a note would be lost.
        if not (request.htmx and case.is_closed_by_person and not request.POST.get("note")):
            raise
        if request.POST.get("do") not in (Verdict.NOISE, Verdict.EXPECTED):
            raise
        messages.warning(
            request,
            gettext("Case {id}: {refusal}").format(id=case.pk, refusal=refusal),
            reverse("case", args=[case.pk]),
        )
        return case, False
    is_elsewhere = case.is_closed or case.snoozed_until or request.POST.get("do") == Verdict.REAL
    is_linked = is_elsewhere and rights.sees(request.user, case.queue_id)
    messages.success(request, said, reverse("case", args=[case.pk]) if is_linked else "")
    return case, True

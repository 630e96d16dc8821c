from collections.abc import Collection

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from common.errors import Conflict, Forbidden, Invalid, NotFound
from common.prepared import LAST_ID, prepared
from console.evidence import Evidence
from console.pages import Request, number, signed_in
from console.words import word
from triage import audits as sample
from triage import rights, verdicts
from triage.models import Audit, Queue
from triage.vocabulary import Verdict

LISTED = 50
ANSWERS_LISTED = 10


@require_GET
@signed_in
def audits(request: Request, id: int | None = None) -> HttpResponse:
    queues = _supervised(request)
    waiting = sample.next_for(request.user, LISTED)
    audit = _audit(queues, id or waiting[0].pk) if id or waiting else None
    if audit and audit not in waiting and not sample.awaits(audit, request.user):
        return redirect("case", audit.case_id)
    answered = Audit.objects.filter(queue__in=queues, answered_at__isnull=False)
    context = {
        "waiting": waiting,
        "audit": audit,
        "case": audit.case if audit else None,
        "evidence": Evidence(audit.case, request.user) if audit else None,
        "answered": answered.select_related("case", "answered_by").order_by("-answered_at")[
            :ANSWERS_LISTED
        ],
        "answers": answered.values_list("verdict").annotate(Count("pk")).order_by("verdict"),
        "leads": "pane" if id else "list",
    }
    return render(request, "console/audits.html", context)


@require_POST
@signed_in
def answer(request: Request, id: int) -> HttpResponse:
    audit = _audit(_supervised(request), id)
    verdict = request.POST.get("do", "")
    if verdict not in Verdict.values:
        raise Invalid(gettext("Choose a verdict."))
    if not sample.awaits(audit, request.user):
        raise Conflict(
            gettext(
                "This audit is not yours to answer: it has been answered, its case is open "
                "again, or it checks a rule of your own."
            )
        )
    case = verdicts.give_verdict(
        audit.case_id,
        actor=request.user,
        verdict=Verdict(verdict),
        note=request.POST.get("note", ""),
        version=number(request.POST.get("version")),
    )
    if verdict == Verdict.REAL:
        messages.warning(
            request,
            gettext(
                "A miss. Case {id} is open again, and yours. It had closed because: {reason}"
            ).format(id=case.pk, reason=audit.reason),
        )
        return redirect("case", case.pk)
    link = reverse("case", args=[case.pk])
    messages.success(
        request,
        gettext("Case {id} marked {verdict}. {reason}").format(
            id=case.pk, verdict=word(verdict), reason=audit.reason
        ),
        extra_tags=link,
    )
    return redirect("audits")


def _supervised(request: Request) -> list[Queue]:
    if queues := rights.supervised_by(request.user):
        return queues
    raise Forbidden(gettext("Audits are for a queue's supervisors."))


def _audit(queues: list[Queue], id: int) -> Audit:
    for audit in _with_id(id, [queue.pk for queue in queues]) if id <= LAST_ID else ():
        return audit
    raise NotFound(gettext("There is no audit {id} in your queues.").format(id=id))


@prepared
def _with_id(id: int, queue_ids: Collection[int]) -> QuerySet[Audit]:
    return Audit.objects.filter(queue__among=queue_ids, pk=id).select_related("case")

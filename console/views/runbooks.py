from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, ngettext
from django.views.decorators.http import require_http_methods

from agents.models import Question, Runbook
from agents.runbooks import library, reading, search, upkeep
from common.errors import Invalid, NotFound
from common.text import storable
from console import uploads
from console.pages import Request, number, signed_in
from triage import rights

LISTED = 200
RESULTS = 10


@require_http_methods(["GET", "POST"])
@signed_in
def runbooks(request: Request) -> HttpResponse:
    user, query = request.user, storable(request.GET.get("q", "")).strip()
    if request.method == "POST":
        uploads.check_size(request)
        _upload(request, request.FILES.getlist("files"))
        return redirect("runbooks")
    queue_ids = _queue_ids(request)
    readable = search.readable(queue_ids)
    questions = list(Question.objects.filter(runbook__in=readable, place__isnull=False))
    context = {
        "query": query,
        "hits": search.search(query, queue_ids, RESULTS) if query else [],
        "runbooks": readable.prefetch_related("queues").order_by("reviewed_at", "pk")[:LISTED],
        "total": readable.count(),
        "questions": questions,
        "missed": [question for question in questions if not question.place],
        "found": sum(bool(question.place) for question in questions),
        "first": search.RESULTS,
        "faults": upkeep.faults() if user.is_superuser else {},
        "supervised": [queue for queue in rights.supervised_by(user) if queue.is_active],
        "suffixes": ",".join(reading.SUFFIXES),
    }
    return render(request, "console/runbook/list.html", context)


@require_http_methods(["GET", "POST"])
@signed_in
def runbook(request: Request, id: int) -> HttpResponse:
    found = search.readable(_queue_ids(request)).filter(pk=id).first()
    if found is None:
        raise NotFound(gettext("There is no runbook {id} in your queues.").format(id=id))
    if request.method == "POST":
        return _change(request, found)
    context = {
        "runbook": found,
        "passages": found.passages.defer("vector").order_by("pk"),
        "questions": found.questions.order_by("pk"),
        "may_keep": library.may_keep(request.user, found),
    }
    return render(request, "console/runbook/page.html", context)


def _change(request: Request, runbook: Runbook) -> HttpResponse:
    form, actor = request.POST, request.user
    if "remove" in form:
        library.remove(runbook, actor=actor)
        messages.success(request, gettext("Removed."))
        return redirect("runbooks")
    if "confirm" in form:
        library.confirm(runbook, actor=actor)
    elif question_id := number(form.get("drop")):
        library.drop_question(runbook, question_id, actor=actor)
    else:
        library.add_question(runbook, form.get("question", ""), actor=actor)
    return redirect("runbook", runbook.pk)


@transaction.atomic
def _upload(request: Request, files: list[UploadedFile[bytes]]) -> None:
    queues = [rights.queue_named(request.user, name) for name in request.POST.getlist("queues")]
    if not files:
        raise Invalid(gettext("Choose one or more files."))
    for file in files:
        content = file.read(reading.SIZE_LIMIT + 1)
        library.upload(file.name or "", content, queues, actor=request.user)
    said = ngettext(
        "Took in {number} runbook, to be indexed in a moment.",
        "Took in {number} runbooks, to be indexed in a moment.",
        len(files),
    )
    messages.success(request, said.format(number=len(files)))


def _queue_ids(request: Request) -> list[int]:
    return [queue.pk for queue in rights.queues_of(request.user)]

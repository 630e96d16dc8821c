from django.http import HttpResponse, StreamingHttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from console.exports import files, record
from console.exports.asking import CasesQuery, Period, TrailQuery
from console.pages import Request, signed_in
from triage import rights, selectors
from triage.vocabulary import State


@require_GET
@signed_in
def exports(request: Request) -> HttpResponse:
    context = {
        "queues": rights.queues_of(request.user),
        "overseen": rights.overseen_by(request.user),
        "states": State.values,
    }
    return render(request, "console/exports/page.html", context)


@require_GET
@signed_in
def cases(request: Request) -> StreamingHttpResponse:
    return files.cases(request.user, CasesQuery.of(request.GET)).response()


@require_GET
@signed_in
def trail(request: Request) -> StreamingHttpResponse:
    return files.entries(request.user, TrailQuery.of(request.GET)).response()


@require_GET
@signed_in
def pack(request: Request) -> StreamingHttpResponse:
    return files.pack(request.user, Period.of(request.GET)).response()


@require_GET
@signed_in
def case_record(request: Request, id: int) -> HttpResponse:
    case = selectors.one(request.user, id)
    context = record.of(case, request.user)
    files.note("record", request.user, case=case)
    return render(request, "console/exports/record.html", context)

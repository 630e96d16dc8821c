from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from agents import selectors
from agents.mapper import drafting, model_agent, samples
from agents.mapper.preview import preview
from agents.mapper.profile import profile
from agents.mapper.writing import as_yaml
from agents.models import Run
from common.errors import Invalid, NotFound, Refusal
from common.text import sha256, storable
from console import uploads
from console.pages import Request, number, signed_in
from console.views.sources import letter_of, source_named
from triage import rights, sources
from triage.formats import credentials
from triage.models import Source


@require_http_methods(["GET", "POST"])
@signed_in
def edit(request: Request, name: str) -> HttpResponse:
    source = source_named(request, name)
    rights.require_supervisor(request.user, source.queue)
    posted, status = request.POST, 200
    run = _run(request, source)
    if run and request.method == "GET":
        return render(request, "console/source/model_draft.html", _of_model(source, run))
    text = storable(posted.get("mapping", source.mapping)).replace("\r\n", "\n").strip()
    version = number(posted.get("version"))
    context: dict[str, Any] = {
        **_of_model(source, run),
        "text": text,
        "version": source.mapping_version if version is None else version,
        "sample": credentials.out_of_text(
            storable(posted.get("sample", "")), source.reader.secrets
        ),
    }
    try:
        # What is approved is what was previewed. A text edited since is previewed first.
        if posted.get("do") == "approve" and text and posted.get("previewed") == sha256(text):
            sources.approve_mapping(source, text, actor=request.user, version=context["version"])
            messages.success(
                request,
                gettext("{source} is now read with version {mapping_version}.").format(
                    source=source, mapping_version=source.mapping_version
                ),
            )
            return redirect("source", name)
        _work_on(request, source, context)
    except Refusal as refusal:
        context["refusal"], status = str(refusal), refusal.status
    return render(request, "console/source/mapping.html", context, status=status)


def _work_on(request: Request, source: Source, context: dict[str, Any]) -> None:
    sample = _sample(request, source)
    if not sample:
        if request.method == "POST":
            raise Invalid(gettext("Paste or upload a sample first."))
        return
    context |= {
        "sample": storable(samples.as_lines(sample)),
        "profile": profile(samples.objects(sample)),
    }
    if request.POST.get("do") == "draft":
        draft, run = drafting.draft_for(source, sample, actor=request.user)
        context |= {"draft": draft, "text": as_yaml(draft).strip() or context["text"]}
        context |= _of_model(source, run)
    elif request.POST.get("do") == "adopt":
        context["text"] = context["by_model"].strip() or context["text"]
    if text := context["text"]:
        context |= {"preview": preview(text, sample), "previewed": sha256(text)}


def _run(request: Request, source: Source) -> Run | None:
    if not (id := number(request.POST.get("run") or request.GET.get("run"))):
        return None
    run = selectors.one(request.user, id)
    if (run.agent, run.queue_id) != (model_agent.ROLE.name, source.queue_id):
        raise NotFound(gettext("{run} drafted no mapping for this queue.").format(run=run))
    return run


def _of_model(source: Source, run: Run | None) -> dict[str, Any]:
    return {"source": source, "run": run, "by_model": model_agent.written_by(run) if run else ""}


def _sample(request: Request, source: Source) -> samples.Sample:
    uploads.check_size(request)
    secrets = source.reader.secrets
    if request.FILES:
        with uploads.saved(request) as path:
            return samples.from_file(path, secrets=secrets)
    if pasted := request.POST.get("sample", "").strip():
        return samples.from_body(storable(pasted).encode(), secrets)
    if id := number(request.GET.get("letter")):
        # Another source's queue may send nothing to a model.
        if (letter := letter_of(request, id)).source_id != source.pk:
            raise NotFound(
                gettext("{source} has no dead letter {id}.").format(source=source, id=id)
            )
        return samples.from_body(bytes(letter.body), secrets)
    return samples.from_source(source)

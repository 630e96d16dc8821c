from collections.abc import Callable, Collection
from functools import partial
from pathlib import Path

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from common.errors import Forbidden, Invalid, Refusal, TooLarge
from common.prepared import prepared
from console import uploads
from console.pages import Request, signed_in
from triage import histories, loading, requests, rights
from triage.formats import format_named
from triage.formats.base import Format
from triage.intake import bodies, files
from triage.models import Queue, Source

# Each request is a transaction of its own, and the page waits for them all.
MOST_REQUESTS = 2_000
# A history that is out of order is held whole.
MOST_RECORDS = 250_000
Loader = Callable[[Request, Path], list[str]]


@require_http_methods(["GET", "POST"])
@signed_in
def upload(request: Request) -> HttpResponse:
    if request.method == "GET":
        return page(request)
    return load(request, _choices(request).get(request.POST.get("into", ""), ("", _forbidden))[1])


def load(request: Request, loader: Loader) -> HttpResponse:
    try:
        with uploads.saved(request) as path:
            return page(request, results=loader(request, path))
    except Refusal as refusal:
        return page(request, status=refusal.status, refusal=str(refusal))


def page(request: Request, status: int = 200, **context: object) -> HttpResponse:
    context |= {
        "choices": [(key, label) for key, (label, _) in _choices(request).items()],
        "chosen": request.POST.get("into") or request.GET.get("into"),
        "form": uploads.FileOptions(request.POST or None, label_suffix=""),
    }
    return render(request, "console/upload.html", context, status=status)


def _choices(request: Request) -> dict[str, tuple[str, Loader]]:
    queues = [queue for queue in rights.supervised_by(request.user) if queue.is_active]
    choices: dict[str, tuple[str, Loader]] = {}
    for source in _sources([queue.pk for queue in queues]):
        choices[f"alerts:{source}"] = (
            gettext("Alerts from {source}").format(source=source),
            partial(_alerts, source),
        )
    for queue in queues:
        choices[f"verdicts:{queue}"] = (
            gettext("Past verdicts for {queue}").format(queue=queue),
            partial(_history, queue),
        )
    if (front_desk := requests.front_desk()) in queues:
        choices["requests"] = (
            gettext("New requests for {front_desk}, in your name").format(front_desk=front_desk),
            _requests,
        )
        choices["routings"] = (
            gettext("Past requests, with the queue of each"),
            partial(_history, None),
        )
    return choices


@prepared
def _sources(queue_ids: Collection[int]) -> QuerySet[Source]:
    return Source.objects.filter(queue__among=queue_ids, is_active=True).order_by("name")


def _forbidden(request: Request, path: Path) -> list[str]:
    raise Forbidden(gettext("Only a supervisor may load a file, and only into their own queues."))


def _surveyed(request: Request, path: Path, format: Format, most: int) -> files.AlertFile:
    file = files.AlertFile(path, format, *uploads.options(request))
    if any(number == most for number, _ in enumerate(file.rows())):
        raise TooLarge(
            gettext("Such an upload may hold {most} records. Load more by command.").format(
                most=intcomma(most)
            )
        )
    return file


def _alerts(source: Source, request: Request, path: Path) -> list[str]:
    file = _surveyed(request, path, source.reader, MOST_RECORDS)
    survey = file.survey()
    total = sum(files.take_in(file, survey, source, actor=request.user), bodies.Receipt())
    return [str(total), *survey.warnings()]


def _requests(request: Request, path: Path) -> list[str]:
    return [
        loading.submit_requests(
            _surveyed(request, path, loading.REQUESTS, MOST_REQUESTS), request.user
        )
    ]


def _history(queue: Queue | None, request: Request, path: Path) -> list[str]:
    file = _surveyed(request, path, format_named("generic"), MOST_RECORDS)
    history = histories.read(file, all_answered=False)
    if history.holds_requests != (queue is None):
        raise Invalid(
            gettext("Past verdicts have a verdict column, and past requests a queue column.")
        )
    if queue is None:
        return [loading.learn_routings(history, request.user)]
    return [loading.learned(histories.import_verdicts(history, queue, request.user))]

from collections.abc import Collection
from string import Template
from urllib.parse import quote

from django.contrib import messages
from django.db.models import BinaryField, Count, QuerySet
from django.db.models.functions import Length, Substr
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from common.errors import Invalid, NotFound
from common.prepared import replanned
from common.text import storable
from console.pages import Request, base_url, number, signed_in
from triage import listening, rights, selectors
from triage.intake import bodies, letters
from triage.intake.items import Unreadable
from triage.models import DeadLetter, Source
from triage.sources import approve_mapping

LETTERS_LISTED = 50
EXCERPT_BYTES = 2_000
RECENT_ALERTS = 100
ANY_SENDER = """\
curl $url \\
  -H "Authorization: Bearer TOKEN" -H "Content-Type: application/json" \\
  """
EXAMPLE = """-d '{"title": "Disk almost full", "host": "web-01", "severity": "high"}'"""


@require_GET
@signed_in
def sources(request: Request) -> HttpResponse:
    waiting = selectors.dead_letters(request.user)
    counts = dict(waiting.values_list("source").annotate(Count("pk")))
    listed = [
        (s, listening.last_seen(s), counts.get(s.pk))
        for s in _of_queues(rights.ids_of(request.user))
    ]
    return render(
        request, "console/sources.html", {"sources": listed, **_letters(request, waiting)}
    )


@require_GET
@signed_in
def source(request: Request, name: str) -> HttpResponse:
    source = source_named(request, name)
    recent = list(
        source.alerts.order_by("-pk").values("title", "oddities", "received_at")[:RECENT_ALERTS]
    )
    setup = source.reader.setup or ANY_SENDER + (
        "--data-binary @FILE" if source.mapping else EXAMPLE
    )
    url = f"{base_url(request)}/api/v1/sources/{quote(source.name)}/alerts"
    context = {
        "source": source,
        "last_seen": listening.last_seen(source),
        "setup": Template(setup).safe_substitute(url=url, source=source.name).strip(),
        "recent": recent,
        "odd": [alert for alert in recent if alert["oddities"]],
        "versions": source.mappings.select_related("approved_by").order_by("-version"),
        **_letters(request, selectors.dead_letters(request.user).filter(source=source)),
    }
    return render(request, "console/source/page.html", context)


@require_POST
@signed_in
def source_act(request: Request, name: str) -> HttpResponse:
    source, do = source_named(request, name), request.POST.get("do")
    if do == "test":
        listening.send_test(source, actor=request.user)
        messages.success(
            request, gettext("A test alert is on its way to {queue}.").format(queue=source.queue)
        )
    elif do == "retry":
        messages.success(request, str(bodies.retry_all(source, actor=request.user)))
    elif do == "unmap":
        approve_mapping(
            source, "", actor=request.user, version=number(request.POST.get("version")) or 0
        )
        messages.success(
            request,
            gettext("{source} is read as {format} again.").format(
                source=source, format=source.format
            ),
        )
    else:
        raise Invalid(gettext("There is no such thing to do with a source."))
    return redirect("source", name)


@require_GET
@signed_in
def download(request: Request, id: int) -> HttpResponse:
    return HttpResponse(
        bytes(letter_of(request, id).body),
        content_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="dead-letter-{id}.txt"'},
    )


@require_POST
@signed_in
def act(request: Request, id: int) -> HttpResponse:
    letter = letter_of(request, id)
    if request.POST.get("do") == "dismiss":
        letters.dismiss(letter, actor=request.user)
        messages.success(request, gettext("Dismissed."))
        return redirect("sources")
    try:
        receipt = bodies.retry(letter, actor=request.user)
    except Unreadable as error:
        messages.warning(request, gettext("It still cannot be read. {error}").format(error=error))
    else:
        messages.success(request, str(receipt))
    return redirect("sources")


def letter_of(request: Request, id: int) -> DeadLetter:
    letter = selectors.dead_letters(request.user).filter(pk=id).first()
    if letter is None:
        raise NotFound(gettext("No dead letter {id} waits in your queues.").format(id=id))
    return letter


def source_named(request: Request, name: str) -> Source:
    source = next(iter(_named(storable(name), rights.ids_of(request.user))), None)
    if source is None:
        raise NotFound(gettext("Your queues have no source named {name!r}.").format(name=name))
    return source


def _visible(queue_ids: Collection[int]) -> QuerySet[Source]:
    own = Source.objects.filter(queue__among=queue_ids, is_active=True).order_by("name")
    return listening.with_last_alert(own.select_related("queue"))


_of_queues = replanned(_visible)


@replanned
def _named(name: str, queue_ids: Collection[int]) -> QuerySet[Source]:
    return _visible(queue_ids).filter(name=name)


def _letters(request: Request, waiting: QuerySet[DeadLetter]) -> dict[str, object]:
    start = Substr("body", 1, EXCERPT_BYTES, output_field=BinaryField())
    listed = (
        waiting.select_related("source__queue")
        .defer("body")
        .annotate(size=Length("body"), start=start)
    )
    return {
        "letters": [
            (letter, storable(bytes(letter.start or b"").decode(errors="replace")))
            for letter in listed.order_by("-pk")[:LETTERS_LISTED]
        ],
        "supervised": rights.supervised_by(request.user),
    }

from django.contrib import messages
from django.db.models import BinaryField, OuterRef, Subquery
from django.db.models.functions import Length, Substr
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from common.errors import NotFound
from common.text import count, storable
from console.pages import Request, base_url, signed_in
from triage import rights, selectors
from triage.intake import bodies
from triage.intake.records import Unreadable
from triage.models import Alert, DeadLetter, Source

LETTERS_LISTED = 50
EXCERPT_BYTES = 2_000


@require_GET
@signed_in
def sources(request: Request) -> HttpResponse:
    latest = Alert.objects.filter(source=OuterRef("pk")).order_by("-pk").values("received_at")[:1]
    letters = (
        selectors.dead_letters(request.user)
        .select_related("source__queue")
        .defer("body")
        .annotate(
            size=Length("body"), start=Substr("body", 1, EXCERPT_BYTES, output_field=BinaryField())
        )
        .order_by("-pk")[:LETTERS_LISTED]
    )
    context = {
        "sources": Source.objects.filter(queue__in=rights.queues_of(request.user), is_active=True)
        .select_related("queue")
        .annotate(last_alert=Subquery(latest))
        .order_by("name"),
        "letters": [
            (letter, storable(bytes(letter.start or b"").decode(errors="replace")))
            for letter in letters
        ],
        "supervised": rights.supervised_by(request.user),
        "base_url": base_url(request),
    }
    return render(request, "console/sources.html", context)


@require_GET
@signed_in
def download(request: Request, id: int) -> HttpResponse:
    return HttpResponse(
        bytes(_letter(request, id).body),
        content_type="application/octet-stream",
        headers={"Content-Disposition": f'attachment; filename="dead-letter-{id}.txt"'},
    )


@require_POST
@signed_in
def act(request: Request, id: int) -> HttpResponse:
    letter = _letter(request, id)
    if request.POST.get("do") == "dismiss":
        bodies.dismiss(letter, actor=request.user)
        messages.success(request, "Dismissed.")
        return redirect("sources")
    try:
        receipt = bodies.retry(letter, actor=request.user)
    except Unreadable as error:
        messages.warning(request, f"It still cannot be read. {error}")
    else:
        messages.success(request, f"Took in {count(receipt.accepted, 'alert')}.")
    return redirect("sources")


def _letter(request: Request, id: int) -> DeadLetter:
    letter = selectors.dead_letters(request.user).filter(pk=id).first()
    if letter is None:
        raise NotFound(f"No dead letter {id} waits in your queues.")
    return letter

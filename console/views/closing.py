from collections import Counter

from django.contrib import messages
from django.db.models import Count, Q
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext, gettext_lazy
from django.views.decorators.http import require_GET, require_POST

from console.pages import Request, number, signed_in
from console.words import word
from triage import autonomy, misses, rights, standing
from triage.models import Source

CLOSERS_LISTED = 30
KINDS = {
    "pattern": gettext_lazy("Learned patterns"),
    "model": gettext_lazy("The model"),
    "rule": gettext_lazy("Rules"),
    "source": gettext_lazy("Resolved by the source"),
}


@require_GET
@signed_in
def closing(request: Request, name: str) -> HttpResponse:
    queues = [queue for queue in rights.queues_of(request.user) if queue.is_active]
    # Requests never close by themselves, so a queue with no source has nothing to show.
    fed = set(Source.objects.values_list("queue", flat=True))
    queues = [queue for queue in queues if queue.pk in fed] or queues
    queue = rights.queue_named(request.user, name)
    report = misses.Report(queue)
    advised = Counter(
        dict(queue.cases.filter(advised=True).values_list("verdict").annotate(Count("pk")))
    )
    context = {
        "queue": queue,
        "queues": queues,
        "may_switch": queue in rights.supervised_by(request.user),
        "is_paused": bool(standing.paused_queues({queue.pk})),
        "advised": dict(advised, waiting=advised[""], all=advised.total()),
        "troubled": queue.standings.filter(Q(suspended_at__isnull=False) | Q(is_unnoted=True))
        .select_related("missed")
        .order_by("-pk"),
        "days": misses.PERIOD_DAYS,
        "whole": report.whole,
        "reopened": report.reopened,
        "tighter_rate": min(1, round(queue.audit_rate * tighter.factor, 3))
        if (tighter := report.whole.tighter)
        else None,
        "weeks": report.weeks,
        "kinds": [(KINDS.get(kind, kind), each) for kind, each in report.by_kind.items()],
        "closers": list(report.by_closer.items())[:CLOSERS_LISTED],
        "unlisted": max(0, len(report.by_closer) - CLOSERS_LISTED),
    }
    return render(request, "console/closing/page.html", context)


@require_POST
@signed_in
def act(request: Request, name: str) -> HttpResponse:
    queue, form = rights.queue_named(request.user, name), request.POST
    for which in autonomy.Switch:
        if which in form:
            autonomy.switch(queue, which, form[which] == "on", actor=request.user)
            said = {"switch": word(autonomy.WORDS[which]), "position": word(form[which])}
            messages.success(request, gettext("You turned {switch} {position}.").format(**said))
    if record := queue.standings.filter(pk=number(form.get("resume")) or 0).first():
        autonomy.resume(record, actor=request.user)
        messages.success(request, gettext("{closer} may close again.").format(closer=record.closer))
    if record := queue.standings.filter(pk=number(form.get("note")) or 0).first():
        autonomy.note_miss(record, actor=request.user)
    return redirect("closing", name)

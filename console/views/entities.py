from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET

from common.errors import NotFound
from common.text import storable
from console import charts, filters
from console.pages import Request, signed_in
from triage import intrusions, rights
from triage.assets import Inventory
from triage.models import Case
from triage.vocabulary import Entity

LISTED, CHARTED = 50, 500


@require_GET
@signed_in
def entity(request: Request) -> HttpResponse:
    name, queues = (
        storable(request.GET.get("name", ""))[:300].strip(),
        rights.queues_of(request.user),
    )
    cases = Case.objects.filter(filters.about(name, queues), queue__in=queues)
    cases = cases.order_by("-last_seen")
    # The assets are no secret from those who work a queue, but this is no way to list them.
    if not (name and (found := list(cases.prefetch_related("queue")[:LISTED]))):
        raise NotFound(gettext("No case in your queues is about {name!r}.").format(name=name))
    seen = list(cases.values_list("first_seen", flat=True)[:CHARTED])
    entities = [Entity("host", name)]
    context = {
        "name": name,
        "asset": Inventory(entities).of(entities)[0],
        "aliases": sorted(intrusions.names_of(name) - {name.casefold()}),
        "cases": found,
        "queues": dict.fromkeys(case.queue for case in found),
        "chart": charts.over_time(
            gettext("Its latest {number} cases, over time").format(number=len(seen)), seen
        ),
    }
    return render(request, "console/entity.html", context)

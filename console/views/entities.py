from django.http import HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET

from common.errors import NotFound
from common.text import storable
from console import charts
from console.pages import Request, signed_in
from triage import intrusions, rights, sightings
from triage.assets import Inventory
from triage.models import Case
from triage.vocabulary import Entity

LISTED, CHARTED = 50, 500
# Older cases are behind the page's link to each queue.
SIGHTINGS = 2_000


@require_GET
@signed_in
def entity(request: Request) -> HttpResponse:
    name, queues = (
        storable(request.GET.get("name", ""))[:300].strip(),
        rights.queues_of(request.user),
    )
    slots = (sightings.Slot(key, q.pk) for key in intrusions.names_of(name) for q in queues)
    cases = Case.objects.filter(pk__among=sightings.cases_in(slots, SIGHTINGS), queue__in=queues)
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

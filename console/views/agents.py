from collections.abc import Collection

from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from agents import record, roles, selectors
from agents.models import Run, ToolState
from agents.runtime import budgets, model
from agents.tools import builtin, registry
from agents.tools.base import Tool, groups_of
from agents.tools.specs import ToolSpec
from common.newest import newest_ids
from common.prepared import prepared
from console.advice import Said
from console.pages import Request, signed_in
from console.words import word
from triage import rights

RUNS_LISTED = 30
IN_THE_LIST = "agent is_trial advice reason state started_at case__title".split()


@require_GET
@signed_in
def agents(request: Request) -> HttpResponse:
    user, states = request.user, ToolState.objects.in_bulk()
    queues, groups = rights.queues_of(user), groups_of(user)
    names = {queue.name for queue in queues}
    tools: list[Tool | ToolSpec] = [*builtin.TOOLS]
    tools += [
        spec
        for spec in ToolSpec.all().values()
        if user.is_superuser or (any(map(spec.serves, names)) and spec.admits(groups))
    ]
    queue_ids = rights.ids_of(user)
    firsts = selectors.not_private_to_others(user.pk).filter(parent=None)
    context = {
        "is_on": model.is_on(),
        "pause": model.pause(),
        "records": record.lately(queues),
        "latest": record.LATEST,
        "budgets": [
            each
            for each in budgets.today()
            if user.is_superuser or (each[0].queues and names.issuperset(each[0].queues))
        ],
        "cast": roles.cast().values(),
        "tools": [(tool, states.get(tool.name)) for tool in tools],
        "runs": _listed(user.pk, queue_ids, newest_ids(firsts, queue_ids, record.LATEST)),
    }
    return render(request, "console/agents/page.html", context)


@prepared
def _listed(user_id: int, queue_ids: Collection[int], among: Collection[int]) -> QuerySet[Run]:
    # A run on a case that may be under audit would sway the auditor.
    runs = selectors.visible_to(user_id, queue_ids).filter(pk__among=among, case__closer="")
    runs = runs.filter(Q(case__closed_at=None) | Q(case__sampled_closer=""))
    return runs.select_related("case").only(*IN_THE_LIST).order_by("-pk")[:RUNS_LISTED]


@require_POST
@signed_in
def switch(request: Request) -> HttpResponse:
    position = "on" if "on" in request.POST else "off"
    name = request.POST.get(position, "")
    registry.switch(name, on=position == "on", actor=request.user)
    messages.success(
        request,
        gettext("The tool {name} is {position}.").format(name=name, position=word(position)),
    )
    return redirect("agents")


@require_GET
@signed_in
def run(request: Request, id: int) -> HttpResponse:
    run = selectors.one(request.user, id)
    team = list(run.team().order_by("pk"))
    costs = [each.cost for each in team if each.cost is not None]
    context = {
        "run": run,
        "said": Said(run),
        "steps": run.steps.all(),
        "team": team if len(team) > 1 else [],
        "team_tokens": sum(each.tokens for each in team),
        "team_cost": sum(costs) if costs else None,
    }
    return render(request, "console/agents/run.html", context)

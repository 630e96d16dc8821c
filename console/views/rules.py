from collections.abc import Collection

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from common import clock
from common.errors import Conflict, NotFound
from common.prepared import LAST_ID, prepared
from console import rule_form
from console.pages import Request, number, signed_in
from triage import backtest, misses, rights, selectors
from triage import rules as service
from triage.models import Rule, RuleVersion, Standing

EXAMPLES_LISTED = 8


@require_GET
@signed_in
def rules(request: Request) -> HttpResponse:
    queues = rights.queues_of(request.user)
    listed = list(
        Rule.objects.filter(queue__in=queues, is_active=True)
        .select_related("owner", "queue")
        .order_by("review_by", "name")
    )
    hits = misses.closed_by(queues, "rule:")
    suspended = Standing.objects.filter(queue__in=queues, suspended_at__isnull=False)
    supervised = [queue for queue in rights.supervised_by(request.user) if queue.is_active]
    context = {
        "rules": [(rule, hits.get(rule.closer, 0)) for rule in listed],
        "suspended": set(suspended.values_list("closer", flat=True)),
        # Rules close no requests, so those queues are not offered first.
        "supervised": sorted(supervised, key=lambda q: q.takes_requests or q.is_front_desk),
        "now": clock.now(),
    }
    return render(request, "console/rule/list.html", context)


@require_http_methods(["GET", "POST"])
@signed_in
def edit(request: Request, id: int | None = None) -> HttpResponse:
    """A POST from htmx only runs the backtest."""
    rule = _rule(request, id) if id else _draft(request)
    may_edit = rule.queue in rights.supervised_by(request.user) and not rule.from_config
    submitted = request.method == "POST"
    form = rule_form.RuleForm(request.POST if submitted else None, initial=rule_form.initial(rule))
    form.fields["name"].disabled = rule.pk is not None
    if submitted:
        service.require_editor(rule, request.user)
        form.fill(rule)
    result = backtest.run(rule) if rule.condition and "condition" not in form.errors else None
    if submitted and not request.htmx and result and form.is_valid():
        # The box names the cases that its reader saw, so ticking it covers no others.
        if result.real and request.POST.get("despite") != result.real_ids:
            form.add_error(
                None, gettext("It would have closed real cases. Narrow it, or tick the box below.")
            )
        elif _saved(request, rule, form):
            return redirect("rules")
    context = {
        "rule": rule,
        "form": form,
        "may_edit": may_edit,
        "backtest": result,
        "examples": result.closed[:EXAMPLES_LISTED] if result else [],
        "versions": _versions(rule.pk) if rule.pk else [],
    }
    return render(request, f"console/rule/{'backtest' if request.htmx else 'edit'}.html", context)


@require_POST
@signed_in
def retire(request: Request, id: int) -> HttpResponse:
    rule = _rule(request, id)
    service.retire(rule, actor=request.user)
    messages.success(request, gettext("The rule {rule} closes nothing more.").format(rule=rule))
    return redirect("rules")


def _saved(request: Request, rule: Rule, form: rule_form.RuleForm) -> bool:
    rule.version = number(request.POST.get("version")) or 0
    try:
        service.save(rule, actor=request.user)
    except Conflict as refusal:
        form.add_error(None, str(refusal))
        return False
    messages.success(
        request,
        gettext("Saved version {version} of {rule}.").format(version=rule.version, rule=rule),
    )
    return True


def _draft(request: Request) -> Rule:
    user, case_id = request.user, number(request.GET.get("case"))
    case = selectors.one(user, case_id) if case_id else None
    if case and case.is_request:
        raise NotFound(gettext("It is a request."))
    rule = Rule(
        queue=case.queue if case else rights.queue_named(user, request.GET.get("queue", ""))
    )
    service.require_editor(rule, user)
    rule_form.suggest(rule, case)
    return rule


def _rule(request: Request, id: int) -> Rule:
    found = _active(id, rights.ids_of(request.user)) if id <= LAST_ID else []
    if not found:
        raise NotFound(gettext("There is no rule {id} in your queues.").format(id=id))
    return found[0]


@prepared
def _active(id: int, queue_ids: Collection[int]) -> QuerySet[Rule]:
    return Rule.objects.filter(pk=id, queue__among=queue_ids, is_active=True).select_related(
        "queue"
    )


@prepared
def _versions(rule_id: int) -> QuerySet[RuleVersion]:
    return RuleVersion.objects.filter(rule=rule_id).select_related("saved_by").order_by("-version")

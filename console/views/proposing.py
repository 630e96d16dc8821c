from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods

from approvals import policies, proposals, selectors
from common.errors import Conflict, Invalid
from console.argument_form import REASON, ArgumentForm
from console.pages import Request, number, signed_in
from triage import selectors as cases


@require_http_methods(["GET", "POST"])
@signed_in
def propose(request: Request) -> HttpResponse:
    """A POST from htmx only previews the effect."""
    user, case_id = request.user, number(request.GET.get("case"))
    case = cases.one(cases.visible_cases(user), case_id) if case_id else None
    actions = selectors.actions_for(user, queue_id=case.queue_id if case else None)
    name = request.GET.get("action") or (actions[0].name if len(actions) == 1 else None)
    known = {entity.kind: entity.value for entity in reversed(case.entity_list)} if case else {}
    if name is None:
        choices = [(each, each.definition.effect_of(known, missing="…")) for each in actions]
        return render(request, "console/proposal/new.html", {"choices": choices, "case": case})

    action = proposals.action_for(user, name)
    submitted = request.method == "POST"
    form = ArgumentForm(action.definition.arguments, request.POST if submitted else None, known)
    if submitted and not request.htmx and form.is_valid():
        try:
            proposal = proposals.propose(
                actor=user,
                action=name,
                arguments=form.arguments(),
                reason=form.cleaned_data[REASON],
                case_id=case_id,
            )
        except (Conflict, Invalid) as refusal:
            form.add_error(None, str(refusal))
        else:
            messages.success(request, "Proposed. It runs once it has its approvals.")
            return redirect("proposal", proposal.pk)
    context = {
        "action": action,
        "case": case,
        "form": form,
        "policy": policies.policy_for(action),
        "effect": action.definition.effect_of(form.so_far(), missing="…"),
    }
    template = "effect_preview" if request.htmx else "new"
    return render(request, f"console/proposal/{template}.html", context)

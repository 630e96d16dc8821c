import json
import uuid
from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_http_methods

from agents.selectors import advice_on
from approvals import policies, proposals, selectors, templating
from approvals.models import Action, Proposal
from common.errors import Forbidden, Refusal
from common.text import storable
from console.argument_form import REASON, ArgumentForm
from console.pages import Request, number, signed_in
from triage import selectors as cases
from triage.models import Case


@require_http_methods(["GET", "POST"])
@signed_in
def propose(request: Request) -> HttpResponse:
    user, case_id = request.user, number(request.GET.get("case"))
    case = cases.one(user, case_id) if case_id else None
    actions = selectors.actions_for(user, queue_id=case.queue_id if case else None)
    wanted, known = _prefill(case)
    names = [action.name for action in actions]
    name = request.GET.get("action") or (
        wanted if wanted in names else names[0] if len(names) == 1 else None
    )
    if name is None:
        choices = [(each, _effect(each, known)) for each in actions]
        return render(request, "console/proposal/new.html", {"choices": choices, "case": case})
    action = proposals.action_for(user, name)
    form = ArgumentForm(action.definition.arguments, request.POST or None, known)
    form.ask_why(case.request.text if case and case.is_request else "")
    # A form sent twice makes one proposal.
    key = request.POST.get("key") or uuid.uuid4().hex

    def submit() -> Proposal:
        reason, arguments = form.cleaned_data[REASON], form.arguments()
        return proposals.propose(
            actor=user,
            action=name,
            arguments=arguments,
            reason=reason,
            case_id=case_id,
            request_key=key,
        )

    return _respond(request, action, form, submit, {"case": case, "key": key})


@require_http_methods(["GET", "POST"])
@signed_in
def edit(request: Request, id: int) -> HttpResponse:
    proposal = selectors.one(request.user, id)
    if not selectors.may_edit(request.user, proposal):
        raise Forbidden(gettext("Only its proposers and approvers can change a proposal."))
    schema, before = proposal.definition.arguments, proposal.arguments
    form = ArgumentForm(schema, request.POST or None, before, defaults=False)
    digest = request.POST.get("digest") or proposal.digest

    def submit() -> Proposal:
        proposals.edit(proposal, actor=request.user, arguments=form.changed(before), digest=digest)
        return proposal

    return _respond(request, proposal.action, form, submit, {"editing": proposal, "digest": digest})


def _respond(
    request: Request,
    action: Action,
    form: ArgumentForm,
    submit: Callable[[], Proposal],
    context: dict[str, Any],
) -> HttpResponse:
    """A POST from htmx only previews the effect."""
    if request.method == "POST" and not request.htmx and form.is_valid():
        try:
            proposal = submit()
        except Refusal as refusal:
            form.add_error(None, str(refusal))
        else:
            waits = (
                gettext("It runs once it has its approvals.")
                if proposal.is_pending
                else gettext("It needs no decision.")
            )
            done = gettext("Changed.") if proposal.revision else gettext("Proposed.")
            messages.success(request, f"{done} {waits}")
            return redirect("proposal", proposal.pk)
    context |= {
        "action": action,
        "form": form,
        "policy": policies.with_approvers(action.definition.approval, action),
        "effect": _effect(action, form.so_far()),
    }
    return render(
        request, f"console/proposal/{'effect_preview' if request.htmx else 'new'}.html", context
    )


def _effect(action: Action, arguments: dict[str, Any]) -> str:
    return templating.sentence(action.definition.effect, arguments, missing="…")


def _prefill(case: Case | None) -> tuple[str | None, dict[str, Any]]:
    """The action and arguments that a case, or its investigation, suggests."""
    if case is None:
        return None, {}
    run = advice_on(case)
    if (advice := run and run.answer and run.answer.get("recommendation")) and advice["action"]:
        return advice["action"], json.loads(advice["arguments_json"] or "{}")
    if not case.is_request:
        return None, {entity.kind: entity.value for entity in reversed(case.entity_list)}
    asked = json.loads(case.request.prefill_json)
    given = {
        k: storable(v) if isinstance(v, str) else v for k, v in asked.get("arguments", {}).items()
    }
    return asked.get("action"), {"user": case.request.requester.username} | given

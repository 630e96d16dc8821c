from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from approvals import decisions, execution, policies, proposals, selectors
from approvals.models import Channel, Choice, Proposal
from common.errors import Invalid
from console import timeline
from console.evidence import Evidence
from console.pages import Request, number, signed_in
from triage import rights

LISTED = 50
ENTRIES_SHOWN = 200


@require_GET
@signed_in
def approvals(request: Request, id: int | None = None) -> HttpResponse:
    user = request.user
    proposal = selectors.one(user, id) if id else None
    if proposal and request.htmx:
        if number(request.GET.get("version")) == proposal.version:
            return HttpResponse(status=204)
        return render(request, "console/proposal/pane.html", _pane(request, proposal))
    yours = [*selectors.unknown_for(user)[:LISTED], *selectors.waiting_for(user)[:LISTED]]
    others = selectors.visible_proposals(user).exclude(pk__in=[each.pk for each in yours])
    if before := number(request.GET.get("before")):
        others = others.filter(pk__lt=before)
    rest = list(others.order_by("-pk")[: LISTED + 1])
    proposal = proposal or next(iter(yours + rest), None)
    context = {
        "yours": yours,
        "others": rest[:LISTED],
        "older": rest[LISTED - 1].pk if len(rest) > LISTED else None,
        "can_propose": bool(selectors.actions_for(user)),
        "leads": "pane" if id else "list",
    }
    return render(request, "console/proposal/page.html", context | _pane(request, proposal))


@require_POST
@signed_in
def act(request: Request, id: int) -> HttpResponse:
    proposal, actor = selectors.one(request.user, id), request.user
    do, reason = request.POST.get("do", ""), request.POST.get("reason", "")
    if do in Choice.values:
        decisions.decide(
            proposal,
            actor=actor,
            choice=Choice(do),
            digest=request.POST.get("digest", ""),
            reason=reason,
            channel=Channel.BROWSER,
        )
        said = "You approved it." if do == Choice.APPROVE else "You rejected it. It will not run."
    elif do == "withdraw":
        proposals.withdraw(proposal, actor=actor, reason=reason)
        said = "Withdrawn. It will not run."
    elif do in ("succeeded", "failed"):
        execution.settle_unknown(proposal, actor=actor, succeeded=do == "succeeded", reason=reason)
        said = f"Recorded that it {do}."
    else:
        raise Invalid("Choose what to do with the proposal.")
    messages.success(request, said)
    return redirect("proposal", id)


def _pane(request: Request, proposal: Proposal | None) -> dict[str, Any]:
    if proposal is None:
        return {}
    user, policy = request.user, proposal.policy
    decided = list(proposal.decisions.select_related("user"))
    spoken = [*policies.interested(proposal), *(decision.user_id for decision in decided)]
    could_sign = list(policies.signers(policy.groups(proposal.step)).exclude(pk__in=spoken))
    signed = sum(decision.choice == Choice.APPROVE for decision in decided)
    signed = decisions.approvals(proposal) if proposal.is_pending else signed
    return {
        "proposal": proposal,
        "arguments": proposal.arguments.items(),
        "decisions": decided,
        "signed": signed,
        "missing": policy.quorum - signed,
        "could_sign": could_sign,
        "may_decide": proposal.is_pending and user in could_sign,
        "may_settle": selectors.unknown_for(user).filter(pk=proposal.pk).exists(),
        "next_step": next(iter(policy.steps[proposal.step + 1 :]), None),
        "case": proposal.case,
        "sees_case": rights.sees(user, proposal.queue_id),
        "evidence": Evidence(proposal.case, user) if proposal.case else None,
        "lines": timeline.latest(ENTRIES_SHOWN, proposal_id=proposal.pk),
    }

from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext
from django.views.decorators.http import require_GET, require_POST

from accounts import assurance
from approvals import decisions, execution, policies, proposals, selectors
from approvals.models import Choice, Proposal, State
from common import clock
from common.errors import Invalid
from console import timeline
from console.evidence import Evidence
from console.pages import Request, number, signed_in
from triage import rights

LISTED = 50
ENTRIES_SHOWN = 200
LONGEST_REASON = 10_000


@require_GET
@signed_in
def approvals(request: Request, id: int | None = None) -> HttpResponse:
    user = request.user
    proposal = selectors.one(user, id) if id else None
    if proposal and request.htmx:
        if number(request.GET.get("version")) == proposal.version:
            return HttpResponse(status=204)
        return render(request, "console/proposal/pane.html", _pane(request, proposal))
    yours = selectors.unknown_for(user, LISTED) + selectors.waiting_for(user, LISTED)
    before = number(request.GET.get("before"))
    rest = selectors.latest(user, LISTED + 1, before=before, but=[each.pk for each in yours])
    if listed := yours + rest:
        selectors.add_names(listed)
        proposal = proposal or selectors.one(user, listed[0].pk)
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
    proposal, actor, form = selectors.one(request.user, id), request.user, request.POST
    do, reason = form.get("do", ""), form.get("reason", "")
    if do in Choice.values:
        try:
            decisions.decide(
                proposal,
                actor=actor,
                choice=Choice(do),
                digest=form.get("digest", ""),
                reason=reason,
                alternative=form.get("alternative", "").strip(),
                assurance=assurance.of(request),
            )
        except decisions.Unconfirmed:
            request.session[_reason_key(id)] = reason[:LONGEST_REASON]
            messages.error(request, gettext("Not approved yet. First confirm that it is you."))
            return redirect(f"{reverse('proposal', args=[id])}#reason")
        said = (
            gettext("You approved it.")
            if do == Choice.APPROVE
            else gettext("You rejected it. It will not run.")
        )
    elif do == "comment":
        decisions.comment(proposal, actor=actor, text=reason)
        said = gettext("Sent. The deadline runs on.")
    elif do == "escalate":
        proposals.escalate(proposal, actor=actor, reason=reason)
        said = gettext("It has gone to the next approvers as well.")
    elif do == "withdraw":
        proposals.withdraw(proposal, actor=actor, reason=reason)
        said = gettext("Withdrawn. It will not run.")
    elif do == "undo":
        proposal, said = (
            proposals.undo(proposal, actor=actor, by_token=False),
            gettext("It is being undone."),
        )
    elif do in ("succeeded", "failed"):
        execution.settle_unknown(proposal, actor=actor, succeeded=do == "succeeded", reason=reason)
        said = (
            gettext("Recorded that it succeeded.")
            if do == "succeeded"
            else gettext("Recorded that it failed.")
        )
    else:
        raise Invalid(gettext("Choose what to do with the proposal."))
    request.session.pop(_reason_key(id), None)
    actor.notices.filter(proposal_id=id, is_read=False).update(is_read=True)
    messages.success(request, said)
    return redirect("proposal", proposal.pk)


def _reason_key(id: int) -> str:
    """Where the session keeps what was typed, while its author confirms who they are."""
    return f"reason:{id}"


def _pane(request: Request, proposal: Proposal | None) -> dict[str, Any]:
    if proposal is None:
        return {}
    user, policy, pending = request.user, proposal.policy, proposal.is_pending
    decided = policies.decisions(proposal)
    could_sign = policies.still_to_sign(proposal) if pending else []
    signed = (
        policies.approvals(proposal)
        if pending and decided
        else sum(d.choice == Choice.APPROVE for d in decided)
    )
    # The pane refreshes itself, and a button must never come to mean something else under a finger.
    read = request.GET.get("read") or proposal.digest
    may_decide, undo = user in could_sign, proposal.definition.undo
    undoing = selectors.undoing(proposal) if proposal.is_reversible else None
    case = selectors.case_of(proposal)
    return {
        "proposal": proposal,
        "policy": policy,
        "arguments": proposal.arguments.items(),
        "goes_to": proposal.target.describe(proposal.arguments),
        "undo_goes_to": undo
        and not proposal.undoes_id
        and undo.target.describe(proposal.arguments),
        "earlier": selectors.earlier_executions(proposal),
        "decisions": decided,
        "comments": selectors.comments_on(proposal.pk),
        "signed": signed,
        "missing": policy.quorum - signed,
        "could_sign": could_sign,
        "now": clock.now(),
        "read": read,
        "has_changed": pending and read != proposal.digest,
        "may_decide": may_decide,
        "lacking": may_decide and decisions.lacking(policy, assurance.of(request)),
        "kept_reason": request.session.get(_reason_key(proposal.pk), ""),
        "has_second_factor": policy.second_factor and is_mfa_enabled(user),
        "is_proposer": pending and not may_decide and selectors.is_proposer(user, proposal),
        "may_edit": may_decide or (pending and selectors.may_edit(user, proposal)),
        "may_settle": proposal.state == State.UNKNOWN and selectors.may_settle(user, proposal),
        "may_undo": proposal.state == State.SUCCEEDED
        and proposal.is_reversible
        and not undoing
        and selectors.may_undo(user, proposal),
        "undoing": undoing,
        "next_step": next(iter(policy.steps[proposal.step + 1 :]), None),
        "case": case,
        "sees_case": bool(case and rights.sees(user, case.queue_id)),
        "evidence": Evidence(case, user) if case else None,
        "lines": timeline.latest(ENTRIES_SHOWN, "proposal", [proposal.pk]),
    }

"""All that the printable record of one case holds."""

from typing import Any

from django.db.models import Q

from accounts.models import User
from agents import selectors as runs
from approvals.selectors import visible_proposals
from common import clock
from console import timeline
from console.advice import Said
from trail.models import Entry
from triage import audits
from triage.assets import Inventory
from triage.models import Case

# A storm's case may have a million. The record has so many of the first, and of the last.
ALERTS_AT_EACH_END = 25


def of(case: Case, viewer: User) -> dict[str, Any]:
    is_blind = case.is_closed and audits.blinds(viewer, case)
    proposals = visible_proposals(viewer).filter(case=case).order_by("pk")
    # A request that has moved may carry another queue's proposals, which stay unseen.
    entries = Entry.objects.filter(
        Q(proposal_id=None) | Q(proposal_id__in=proposals.values("pk")), case_id=case.pk
    )
    first = list(case.alerts.order_by("pk")[:ALERTS_AT_EACH_END])
    later = case.alerts.filter(pk__gt=first[-1].pk).order_by("-pk") if first else case.alerts.none()
    alerts = first + list(later[:ALERTS_AT_EACH_END])[::-1]
    context = {
        "case": case,
        "now": clock.now(),
        "is_blind": is_blind,
        "assets": [each for each in Inventory(case.entity_list).of(case.entity_list) if each.name],
        "alerts": alerts,
        "left_out": case.alert_count - len(alerts),
        "proposals": proposals.prefetch_related("decisions__user", "comments__author"),
    }
    if is_blind:
        return context
    run = runs.advice_on(case)
    return context | {
        "said": Said(run) if run else None,
        "lines": timeline.lines(entries.select_related("note", "seal").order_by("pk")),
    }

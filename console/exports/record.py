"""All that the printable record of one case holds."""

from collections.abc import Collection
from typing import Any

from django.db.models import Q, QuerySet, prefetch_related_objects

from accounts.models import User
from agents import selectors as runs
from approvals.selectors import on_case
from common import clock
from common.prepared import prepared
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
    proposals = on_case(viewer, case.pk)[::-1]
    prefetch_related_objects(proposals, "decisions__user", "comments__author")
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
        "proposals": proposals,
    }
    if is_blind:
        return context
    run = runs.advice_on(case)
    return context | {
        "said": Said(run) if run else None,
        "lines": timeline.lines(_entries(case.pk, [each.pk for each in proposals])),
    }


@prepared
def _entries(case_id: int, proposal_ids: Collection[int]) -> QuerySet[Entry]:
    """A request that has moved may carry another queue's proposals, which stay unseen."""
    seen = Q(proposal_id=None) | Q(proposal_id__among=proposal_ids)
    return Entry.objects.filter(seen, case_id=case_id).select_related("note", "seal").order_by("pk")

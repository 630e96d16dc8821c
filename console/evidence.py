"""All that a page shows of one case."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from django.db.models import QuerySet
from django.utils.translation import gettext

from accounts.models import User
from agents import roles
from agents.models import Finding
from approvals import selectors as proposals
from approvals.models import Action, Proposal
from common.prepared import prepared
from console import charts, holdings, timeline
from console.advice import Advice
from trail.events import Event
from trail.models import Entry
from triage import audits, context, intrusions, requests, rights, verdicts
from triage.assets import AssetFact, Inventory
from triage.models import IN_A_LINE, Alert, Case, Queue

ALERTS_SHOWN = 10
ALERTS_CHARTED = 500
ENTRIES_SHOWN = 50
VERDICTS_SHOWN = 3


@dataclass
class Evidence:
    """Each part is read only if a template asks for it."""

    case: Case
    viewer: User

    alerts_per_page = ALERTS_SHOWN

    @cached_property
    def has(self) -> holdings.Holdings:
        return holdings.of(self.case.pk)

    @cached_property
    def assets(self) -> list[AssetFact]:
        return Inventory(self.case.entity_list).of(self.case.entity_list)

    @cached_property
    def history(self) -> context.History:
        return context.histories([self.case])[self.case.pk]

    @cached_property
    def earlier(self) -> list[tuple[Case, str]]:
        """The latest verdicts on cases like this one, each with its note."""
        if not self.history.anywhere.verdicts:
            return []
        cases = context.earlier_verdicts(self.case, VERDICTS_SHOWN)
        notes = dict(_verdict_notes([case.pk for case in cases]))
        return [(case, notes.get(case.pk) or "") for case in cases]

    @cached_property
    def related(self) -> list[Case]:
        ids = context.related([self.case], rights.ids_of(self.viewer))[self.case.pk]
        return _by_priority(ids) if ids else []

    @cached_property
    def alerts(self) -> list[Alert]:
        # No later than the case as it was read, so that the page and its `version` agree.
        return _alerts_before(self.case.pk, self.case.version + 1, 0)

    def alerts_before(self, last: Alert) -> list[Alert]:
        return _alerts_before(self.case.pk, last.joined, last.pk)

    @cached_property
    def lead(self) -> Alert | None:
        """The alert whose description heads the page."""
        return next((alert for alert in self.alerts if alert.description), None)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the last judgement that changed anything."""
        newest = _findings(self.case.pk)
        return [finding for finding in newest if finding.at == newest[0].at][::-1]

    @cached_property
    def may_work(self) -> bool:
        return rights.works(self.viewer, self.case.queue_id) and not self.case.lead_id

    @property
    def may_undo(self) -> bool:
        return verdicts.may_undo(self.case, self.viewer)

    @cached_property
    def members(self) -> list[Case]:
        return intrusions.members_of(self.case)

    @cached_property
    def group(self) -> intrusions.Group | None:
        if self.case.is_closed or self.case.is_request or not self.may_work:
            return None
        return intrusions.offered(self.case, self.members)

    @cached_property
    def chart(self) -> charts.Chart | None:
        if self.case.alert_count < 3:
            return None
        times = [alert.occurred_at for alert in self.alerts]
        if self.case.alert_count > ALERTS_SHOWN:
            times = _times(self.case.pk)
        title = gettext("The latest {number} alerts, over time").format(number=len(times))
        return charts.over_time(title, times)

    @cached_property
    def advice(self) -> Advice:
        return Advice(self.case, self.viewer, self.has)

    @cached_property
    def audit(self) -> bool:
        return self.case.is_closed and audits.blinds(self.viewer, self.case)

    @cached_property
    def may_make_rule(self) -> bool:
        return any(queue.pk == self.case.queue_id for queue in rights.supervised_by(self.viewer))

    @cached_property
    def destinations(self) -> list[Queue]:
        return list(requests.destinations())

    @cached_property
    def front_desk(self) -> Queue | None:
        return requests.front_desk()

    @cached_property
    def guesses(self) -> list[Queue]:
        """The router's best three, until the request has been sent somewhere."""
        request, queues = self.case.request, {queue.pk: queue for queue in self.destinations}
        if request.sent_to_id or hasattr(request, "example"):
            return []
        return [queues[pk] for pk in request.guesses if pk in queues]

    @cached_property
    def proposals(self) -> list[Proposal]:
        return proposals.on_case(self.viewer, self.case.pk) if self.has.proposals else []

    @cached_property
    def has_proposal_under_way(self) -> bool:
        return any(proposal.is_under_way for proposal in self.proposals)

    @cached_property
    def actions(self) -> list[Action]:
        return proposals.actions_for(self.viewer, queue_id=self.case.queue_id)

    @cached_property
    def timeline(self) -> list[timeline.Line]:
        """A request that has moved may carry another queue's proposals, which stay unseen."""
        seen = {None, *(proposal.pk for proposal in self.proposals)}
        ids = [each.pk for each in (self.case, *self.members)]
        lines = [] if self.audit else timeline.latest(ENTRIES_SHOWN, "case", ids)
        return [line for line in lines if line.entry.proposal_id in seen]


@prepared
def _verdict_notes(case_ids: Collection[int]) -> QuerySet[Entry, tuple[int | None, str | None]]:
    entries = Entry.objects.filter(case_id__among=case_ids, event=Event.CASE_VERDICT)
    return entries.order_by("pk").values_list("case_id", "note__text")


@prepared
def _by_priority(ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(pk__among=ids).only(*IN_A_LINE).order_by("-priority", "-last_seen")


@prepared
def _alerts_before(case_id: int, joined: int, alert_id: int) -> QuerySet[Alert]:
    alerts = Alert.objects.filter(case=case_id, joined__lte=joined)
    return alerts.exclude(joined=joined, pk__gte=alert_id).order_by("-joined", "-pk")[:ALERTS_SHOWN]


@prepared
def _times(case_id: int) -> QuerySet[Alert, datetime]:
    latest = Alert.objects.filter(case=case_id).order_by("-joined")[:ALERTS_CHARTED]
    return latest.values_list("occurred_at", flat=True)


@prepared
def _findings(case_id: int) -> QuerySet[Finding]:
    local = Finding.objects.filter(case=case_id).exclude(agent__in=roles.BUILT_IN)
    return local.order_by("-pk")[:10]

"""All that a page shows of one case."""

from dataclasses import dataclass
from functools import cached_property

from django.utils.translation import gettext

from accounts.models import User
from agents import roles
from agents.models import Finding
from approvals import selectors as proposals
from approvals.models import Action, Proposal
from console import charts, holdings, timeline
from console.advice import Advice
from trail.events import Event
from trail.models import Entry
from triage import audits, context, intrusions, lifecycle, requests, rights, verdicts
from triage.assets import AssetFact, Inventory
from triage.models import Alert, Case, Queue

ALERTS_SHOWN = 10
ALERTS_CHARTED = 500
ENTRIES_SHOWN = 50
VERDICTS_SHOWN = 3
IN_A_LINE = (
    "title entities severity state verdict closer first_seen last_seen version claimed_by"
).split()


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
        entries = Entry.objects.filter(case_id__in=[c.pk for c in cases], event=Event.CASE_VERDICT)
        notes = dict(entries.order_by("pk").values_list("case_id", "note__text"))
        return [(case, notes.get(case.pk) or "") for case in cases]

    @cached_property
    def related(self) -> list[Case]:
        queue_ids = [queue.pk for queue in rights.queues_of(self.viewer)]
        ids = context.related([self.case], queue_ids)[self.case.pk]
        return list(
            Case.objects.filter(pk__among=ids).only(*IN_A_LINE).order_by("-priority", "-last_seen")
        )

    @cached_property
    def alerts(self) -> list[Alert]:
        return self.alerts_before(None)

    def alerts_before(self, last: Alert | None) -> list[Alert]:
        # No later than the case as it was read, so that the page and its `version` agree.
        alerts = self.case.alerts.filter(joined__lte=last.joined if last else self.case.version)
        if last:
            alerts = alerts.exclude(joined=last.joined, pk__gte=last.pk)
        return list(alerts.order_by("-joined", "-pk")[:ALERTS_SHOWN])

    @cached_property
    def lead(self) -> Alert | None:
        """The alert whose description heads the page."""
        return next((alert for alert in self.alerts if alert.description), None)

    @cached_property
    def findings(self) -> list[Finding]:
        """Those of the last judgement that changed anything."""
        newest = list(self.case.findings.exclude(agent__in=roles.BUILT_IN).order_by("-pk")[:10])
        return [finding for finding in newest if finding.at == newest[0].at][::-1]

    @cached_property
    def may_work(self) -> bool:
        return rights.works(self.viewer, self.case.queue_id) and not self.case.lead_id

    @property
    def may_undo(self) -> bool:
        return verdicts.may_undo(self.case, self.viewer)

    @cached_property
    def members(self) -> list[Case]:
        return sorted(verdicts.with_members(self.case)[1:], key=lambda case: case.first_seen)

    @cached_property
    def group(self) -> intrusions.Group | None:
        if self.case.is_closed or self.case.is_request or not self.may_work:
            return None
        return intrusions.offered(self.case, lifecycle.waiting().filter(lead=None).only(*IN_A_LINE))

    @cached_property
    def chart(self) -> charts.Chart | None:
        if self.case.alert_count < 3:
            return None
        times = [alert.occurred_at for alert in self.alerts]
        if self.case.alert_count > ALERTS_SHOWN:
            latest = self.case.alerts.order_by("-joined")[:ALERTS_CHARTED]
            times = list(latest.values_list("occurred_at", flat=True))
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
        if not self.has.proposals:
            return []
        return list(proposals.visible_proposals(self.viewer).filter(case=self.case).order_by("-pk"))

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
        lines = [] if self.audit else timeline.latest(ENTRIES_SHOWN, case_id__in=ids)
        return [line for line in lines if line.entry.proposal_id in seen]

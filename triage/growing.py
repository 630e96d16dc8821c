"""What alerts do to the case that they join or leave, and how that is written."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from django.db.models import Max, Min, Q

from common import bulk, clock, tracing
from trail import services as trail
from trail.events import Event
from triage import figures, indexing, lifecycle, search, signatures, tallies
from triage.models import Alert, Case, Sighting
from triage.placing import Member, hour_of
from triage.vocabulary import Change, Entity, State

GROWING = (
    "title title_values entities search_text severity priority alert_count first_seen last_seen "
    "resolved_at has_state version due_at changes respond_by snoozed_until wake_at"
).split()
SIGHTING = ["entity", "queue", "hour", "case"]
# For so long after it closed, a case may take in more of the same without being judged again.
ABSORBS_FOR = timedelta(hours=2)
Judge = Callable[[Sequence[Case]], None]


@dataclass
class Growth:
    case: Case
    alerts: list[Member] = field(default_factory=list)
    # Not just more of the same: a worsening, a new entity or title, a resolution or its sequel.
    is_news: bool = False
    # The texts that it has been given in this batch, and the words for which it had no room.
    texts: set[tuple[str, ...]] = field(default_factory=set)
    more_text: set[str] = field(default_factory=set)
    has_new_text: bool = False

    def absorb(self, alert: Member) -> None:
        before = _gist(self.case)
        _absorb(self.case, alert)
        self.alerts.append(alert)
        self.is_news = self.is_news or bool(self.case.resolved_at) or before != _gist(self.case)
        texts = (alert.title, *(entity.value for entity in alert.entities), alert.description)
        if texts not in self.texts:
            self.texts.add(texts)
            had = len(self.case.search_text)
            if search.absorb(self.case, texts):
                # A long description must not take the title and entities with it.
                self.more_text |= {search.absorb(self.case, t) for t in (texts[:-1], texts[-1:])}
            self.has_new_text |= len(self.case.search_text) > had

    def is_stale(self, now: datetime) -> bool:
        """Whether it closed too long ago, or before a change, to take in more of the same."""
        if not (case := self.case).closed_at:
            return False
        queue = self.alerts[0].source.queue
        has_changed = (case.queue_id, case.era) != (queue.pk, queue.era)
        return has_changed or now - case.closed_at > ABSORBS_FOR


def _gist(case: Case) -> tuple[object, ...]:
    return case.severity, len(case.entities), case.has_state, case.title_values


def start(alert: Member) -> Case:
    pattern, key = alert.keys
    now = clock.now()
    return bulk.new(
        Case,
        queue_id=alert.source.queue_id,
        source_id=alert.source.pk,
        pattern=pattern,
        key=key,
        title=alert.title,
        title_values=signatures.values(alert.title),
        severity=alert.severity,
        first_seen=alert.occurred_at,
        last_seen=alert.occurred_at,
        started_at=now,
        respond_by=now + alert.source.queue.response_time(alert.severity),
    )


def _absorb(case: Case, alert: Member) -> None:
    case.alert_count += 1
    case.has_state = case.has_state or alert.has_state
    case.first_seen = min(case.first_seen, alert.occurred_at)
    case.last_seen = max(case.last_seen, alert.occurred_at)
    if alert.is_resolved:
        case.resolved_at = max(case.resolved_at or alert.occurred_at, alert.occurred_at)
        if case.alert_count > 1:
            return
    if alert.title != case.title:
        case.title_values = signatures.merged(case.title_values, alert.title)
    if alert.severity > case.severity:
        case.severity, case.title = alert.severity, alert.title
        sooner = clock.now() + alert.source.queue.response_time(alert.severity)
        case.respond_by = min(case.respond_by, sooner)
        if case.snoozed_until:
            case.snoozed_until = clock.now()
        if case.state == State.OPEN:
            case.note(Change.WORSENED)
    for entity in alert.entities:
        if list(entity) not in case.entities and all(e.key != entity.key for e in case.entity_list):
            case.entities.append(list(entity))


def shrink(case: Case, *, by: int) -> None:
    kept = case.alerts.aggregate(
        first=Min("occurred_at"),
        last=Max("occurred_at"),
        worst=Max("severity"),
        resolved=Max("occurred_at", filter=Q(is_resolved=True)),
    )
    case.alert_count -= by
    case.first_seen, case.last_seen = kept["first"], kept["last"]
    case.severity, case.resolved_at = kept["worst"], kept["resolved"]
    case.title = case.alerts.filter(severity=case.severity).earliest("pk").title
    lists = case.alerts.values_list("entities", flat=True).distinct()
    present = {Entity(*pair).key for pairs in lists for pair in pairs}
    case.entities = [list(entity) for entity in case.entity_list if entity.key in present]
    case.derive()
    bulk.save([case], GROWING)


def save(grown: list[Growth], *, counted: bool, judge: Judge | None = None) -> None:
    now = clock.now()
    for each in grown:
        case = each.case
        case.version += 1
        case.derive()
        outgrown = each.is_news or case.alert_count >= case.rejudge_at_count
        if (outgrown or each.is_stale(now)) and not case.is_closed_by_person:
            case.due_at = case.due_at or now
    _tell_leads(grown)
    if not counted:
        figures.count_alerts(Counter(each.case.queue_id for each in grown for _ in each.alerts))
    new = [each for each in grown if each.case.pk is None]
    old = [each for each in grown if each.case.pk is not None]
    started = [each.case for each in new]
    counts = tallies.add([(each.case, 0 if counted else len(each.alerts)) for each in grown])
    bulk.save([each.case for each in old], GROWING)
    indexing.note_changes(Case, (each.case.pk for each in old if each.has_new_text))
    bulk.number(started)
    joined = (
        (each.case.pk, each.case.version, alert.id) for each in grown for alert in each.alerts
    )
    with bulk.updating(Alert, ["case", "joined"], joined):
        entries = [
            lifecycle.entry(Event.CASE_STARTED, e.case, source=e.alerts[0].source.name) for e in new
        ]
        first_sightings = _sightings(new)
    trail.record(*entries)
    search.keep_more((each.case.pk, text) for each in grown for text in each.more_text if text)
    if started and tracing.is_on():
        _begin_traces(new)
    bulk.insert(Sighting, SIGHTING, first_sightings)
    bulk.insert(Sighting, SIGHTING, _sightings(old), on_conflict="DO NOTHING")
    if judge is None:
        bulk.create(started)
    elif due := [each.case for each in grown if each.case.due_at]:
        for case in due:
            case.tallies = counts
        judge(due)


def _sightings(grown: list[Growth]) -> list[tuple[str, int, int, int]]:
    seen = {
        (entity.key, each.case.queue_id, hour, each.case.pk)
        for each in grown
        for entities, hour in {(tuple(a.entities), hour_of(a.occurred_at)) for a in each.alerts}
        for entity in entities
    }
    return sorted(seen)


def _tell_leads(grown: list[Growth]) -> None:
    """A member grows under its lead's version, so a verdict on the lead covers only what it saw."""
    if not (members := [each.case for each in grown if each.case.lead_id]):
        return
    leads = Case.objects.in_bulk({case.lead_id for case in members})
    leads |= {each.case.pk: each.case for each in grown if each.case.pk in leads}
    for case in members:
        lead = leads[case.lead_id]
        case.version = lead.version = max(case.version, lead.version + 1)
        if case.priority > lead.priority and lead.snoozed_until:
            lead.snoozed_until = clock.now()
        lead.members_priority = max(lead.members_priority, case.priority)
        lead.derive()
    told = ["version", "snoozed_until", "wake_at", "members_priority", "priority"]
    bulk.save(list(leads.values()), told)


def _begin_traces(new: list[Growth]) -> None:
    firsts = {each.alerts[0].id: each.case for each in new}
    for pk, received_at in Alert.objects.filter(pk__in=firsts).values_list("pk", "received_at"):
        tracing.begin("intake", firsts[pk].trace_id, received_at)

"""Turns the trail's outbox into notices and deliveries, in one transaction."""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import timedelta

from django.conf import settings
from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils.translation import gettext

from accounts.models import User, users_by_id
from approvals import policies
from approvals.describing import describe
from approvals.models import Proposal
from common import clock
from common.prepared import prepared, replanned
from common.text import shorten
from console import languages, timeline
from console.models import Channel, Notice, Way
from console.notify import deliveries, notices
from console.notify.locks import exclusive_with_links
from trail.events import Event
from trail.models import Entry, News
from triage import rights
from triage.models import Case, Queue

BATCH = 200
SENDER_IDS_LISTED = 1_000
# In a backlog cases become late one after another, and that is one piece of news.
LATE_NEWS_EVERY = timedelta(minutes=15)
ASKS = {Event.PROPOSED, Event.ESCALATED, Event.REMINDED, Event.EDITED, Event.CHANGED}
FOR_PROPOSERS = {
    *(Event.REJECTED, Event.EXPIRED, Event.LAPSED, Event.WITHDRAWN, Event.EDITED, Event.CHANGED),
    *(Event.SUCCEEDED, Event.FAILED, Event.UNKNOWN, Event.UNDONE, Event.ASKED),
}
FOR_SUPERVISORS = {Event.UNASKED, Event.UNKNOWN, Event.SUSPENDED}
FOR_THOSE_NAMED = {Event.CASE_ASSIGNED, Event.CASE_COMMENT, Event.CLAIM_LAPSED}
OF_VERDICTS = {Event.CASE_VERDICT, Event.VERDICT_UNDONE}
FOR_WEBHOOKS = {*OF_VERDICTS, Event.SUCCEEDED, Event.FAILED, Event.UNKNOWN, Event.UNDONE}
# Called once for each reader, in their language.
Text = Callable[[], str]


@dataclass(frozen=True)
class Item:
    line: timeline.Line
    proposal: Proposal | None
    case: Case | None

    @property
    def event(self) -> str:
        return self.line.entry.event

    def happened(self) -> str:
        return f"{self.line.actor or 'Watchdesk'} {self.line.sentence}"

    def explained(self) -> str:
        return f"{self.happened()}. {self.line.why}"

    def about(self) -> str:
        return (
            f"{self.happened()}: {self.proposal.effect}" if self.proposal else f"{self.happened()}."
        )

    def asked(self) -> str:
        if self.event == Event.REMINDED:
            text = gettext("Still waiting: {effect}")
        else:
            text = gettext("Approval needed: {effect}")
        return text.format(effect=self.proposal and self.proposal.effect)


def spread() -> int:
    """Handle one batch, and say how many entries it had."""
    if not (ids := _waiting()):
        return 0
    with exclusive_with_links("news"):
        entries = _still_waiting(ids)
        proposals = _by_id(_proposals, [entry.proposal_id for entry in entries])
        cases = _by_id(_cases, [entry.case_id for entry in entries])
        channels = _channels()
        for line in timeline.lines(entries):
            entry = line.entry
            item = Item(line, proposals.get(entry.proposal_id), cases.get(entry.case_id))
            mine = [channel for channel in channels if channel.queue_id == entry.queue_id]
            _tell_people(item, [channel for channel in mine if channel.way == Way.APPRISE])
            _tell_systems(item, [channel for channel in mine if channel.way == Way.WEBHOOK])
        News.objects.filter(pk__among=ids).delete()
    return len(ids)


def _by_id[Row: Proposal | Case](
    fetch: Callable[[Collection[int]], list[Row]], ids: Iterable[int | None]
) -> dict[int | None, Row]:
    wanted = set(filter(None, ids))
    return {row.pk: row for row in fetch(wanted)} if wanted else {}


@replanned
def _waiting() -> QuerySet[News, int]:
    return News.objects.order_by("pk").values_list("pk", flat=True)[:BATCH]


@replanned
def _still_waiting(ids: Collection[int]) -> QuerySet[Entry]:
    """Another worker may have had the lock first."""
    waits = Exists(News.objects.filter(pk=OuterRef("pk")))
    return Entry.objects.filter(waits, pk__among=ids).select_related("note").order_by("pk")


@replanned
def _proposals(ids: Collection[int]) -> QuerySet[Proposal]:
    return Proposal.objects.filter(pk__among=ids).select_related("action", "proposer")


@replanned
def _cases(ids: Collection[int]) -> QuerySet[Case]:
    return Case.objects.filter(pk__among=ids)


@prepared
def _channels() -> QuerySet[Channel]:
    return Channel.objects.filter(is_active=True, page_from=None)


def _tell_people(item: Item, channels: list[Channel]) -> None:
    entry, proposal = item.line.entry, item.proposal
    told: dict[User, Text] = {}
    for_channels: Text | None = None
    if item.event == Event.ESCALATED_CASES:
        _tell_of_late_cases(item, channels)
        return
    if item.event in FOR_THOSE_NAMED:
        _tell_those_named(item)
        return
    if item.event == Event.WROTE:
        _tell_of_message(item)
        return
    if item.event == Event.LOOSENED:
        for_channels = item.explained
        told = dict.fromkeys(_named(entry), for_channels)
    if item.event in FOR_SUPERVISORS:
        groups = rights.groups_in(Queue.objects.get(pk=entry.queue_id or 0), rights.Role.SUPERVISOR)
        told, for_channels = dict.fromkeys(policies.signers(groups), item.about), item.about
    if proposal:
        told |= dict.fromkeys(_followers(item, proposal), item.about)
        # By now it may have been decided, and then nobody need be asked.
        if item.event in ASKS and proposal.is_pending:
            for_channels = item.asked
            told |= dict.fromkeys(policies.still_to_sign(proposal), for_channels)
    path = reverse("proposal", args=[proposal.pk]) if proposal else _queue_path(item)
    others = {user: text for user, text in told.items() if user != item.line.actor}
    private = item.event == Event.LOOSENED
    _notify(others, path, None if private else entry.queue_id, entry.proposal_id)
    if for_channels:
        for channel in channels:
            deliveries.add(Way.APPRISE, channel, for_channels(), settings.LINK_URL + path)


def _followers(item: Item, proposal: Proposal) -> Iterable[User]:
    if item.event in FOR_PROPOSERS:
        yield from (proposal.proposer, *(proposal.editors.all() if proposal.revision else ()))
    if item.event == Event.ASKED:
        yield from User.objects.filter(pk__in=proposal.comments.values("author"))
    if item.event in (Event.EXPIRED, Event.LAPSED) and item.case and item.case.claimed_by:
        yield item.case.claimed_by


def _tell_those_named(item: Item) -> None:
    entry, case, actor = item.line.entry, item.case, item.line.actor
    if case is None:
        return
    rest = shorten(case.title, 80) + (f"\n{item.line.why}" if item.line.why else "")
    others = [user for user in _named(entry) if user != actor]
    told = dict.fromkeys(others, lambda: f"{item.happened()}: {rest}")
    _notify(told, reverse("case", args=[case.pk]), entry.queue_id, None)


def _named(entry: Entry) -> Iterable[User]:
    return users_by_id(json.loads(entry.data)["told"]).values()


def _tell_of_late_cases(item: Item, channels: list[Channel]) -> None:
    queue = Queue.objects.get(pk=item.line.entry.queue_id or 0)
    path = reverse("queue", args=[queue.name]) + "?tab=late"
    lately = Notice.objects.filter(path=path, at__gt=clock.now() - LATE_NEWS_EVERY)
    supervisors = list(rights.people_in(queue.pk, rights.Role.SUPERVISOR))
    if lately.filter(user__in=supervisors).exists():
        return

    def text() -> str:
        return gettext("Cases in {queue} have missed their response time.").format(queue=queue)

    _notify(dict.fromkeys(supervisors, text), path, queue.pk, None)
    for channel in channels if supervisors else []:
        deliveries.add(Way.APPRISE, channel, text(), settings.LINK_URL + path)


def _tell_of_message(item: Item) -> None:
    if (case := item.case) is None:
        return
    if item.line.actor != (requester := case.request.requester):
        _notify(
            {requester: lambda: gettext("On your request: {text}").format(text=item.line.why)},
            reverse("request", args=[case.pk]),
            None,
            None,
        )
    elif case.claimed_by:
        said = {"name": requester, "id": case.pk, "text": item.line.why}

        def text() -> str:
            return gettext("{name} answered on case {id}: {text}").format(**said)

        _notify({case.claimed_by: text}, reverse("case", args=[case.pk]), case.queue_id, None)


def _queue_path(item: Item) -> str:
    if item.event == Event.SUSPENDED:
        return reverse("closing", args=[Queue.objects.get(pk=item.line.entry.queue_id or 0).name])
    return reverse("trail") + "?kind=proposal"


def _notify(
    told: Mapping[User, Text], path: str, queue_id: int | None, proposal_id: int | None
) -> None:
    about = {"at": clock.now(), "path": path, "queue_id": queue_id, "proposal_id": proposal_id}
    made = []
    for user, say in told.items():
        if user.is_active and not user.is_service:
            with languages.of(user):
                made.append(Notice(user=user, text=shorten(say(), 1_000), **about))
    for notice in Notice.objects.bulk_create(made):
        user = notice.user
        if user.email and settings.SMTP_URL and notices.of(user).filter(pk=notice.pk).exists():
            deliveries.add(Way.EMAIL, user, notice.text, settings.LINK_URL + path)


def _tell_systems(item: Item, channels: list[Channel]) -> None:
    proposal = item.proposal
    if channels and item.event in FOR_WEBHOOKS:
        body = _payload(item, with_case=True)
        for channel in channels:
            deliveries.add(Way.WEBHOOK, channel, item.event, body)
    if proposal and proposal.proposer.callback_url and proposal.proposer.is_active:
        has_quorum = item.event == Event.APPROVED and not proposal.is_pending
        if has_quorum or item.event in FOR_PROPOSERS | {Event.UNASKED}:
            deliveries.add(
                Way.CALLBACK, proposal.proposer, item.event, _payload(item, with_case=False)
            )


def _payload(item: Item, *, with_case: bool) -> str:
    entry, actor, case = item.line.entry, item.line.actor, item.case
    data: dict[str, object] = {"entry": entry.pk, "by": actor.username if actor else None}
    if item.event in OF_VERDICTS:
        data |= {"verdict": json.loads(entry.data)["verdict"], "note": item.line.why}
    if item.proposal:
        data["proposal"] = describe(item.proposal)
    if case and with_case:
        ids = (
            case.alerts.filter(sender_id__gt="").values_list("source__name", "sender_id").distinct()
        )
        data["case"] = {
            "id": case.pk,
            "title": case.title,
            "entities": [entity.value for entity in case.entity_list],
            "alerts": [
                {"source": name, "id": id}
                for name, id in ids.order_by("sender_id")[:SENDER_IDS_LISTED]
            ],
        }
    return json.dumps(
        {"type": entry.event, "timestamp": entry.at, "data": data}, cls=DjangoJSONEncoder
    )

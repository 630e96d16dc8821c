"""The exports that people ask for. With no viewer it is the command line, which sees everything."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db import transaction
from django.db.models import QuerySet
from django.http import StreamingHttpResponse
from django.utils.translation import gettext

from accounts.models import User
from common import clock
from common.errors import Forbidden, NotFound
from console import timeline
from console.exports import rows
from console.exports.asking import CasesQuery, Period, TrailQuery
from console.exports.pack import Pack
from console.exports.tables import Format
from trail import services as trail
from trail.events import Event
from trail.models import Entry
from triage import rights, search
from triage.models import Case, Queue

TYPES = {"csv": "text/csv; charset=utf-8", "jsonl": "application/jsonl", "zip": "application/zip"}


@dataclass(frozen=True)
class Export:
    what: str
    suffix: str
    chunks: Iterator[bytes]

    def response(self) -> StreamingHttpResponse:
        name = f"watchdesk-{self.what}-{clock.now():%Y-%m-%d}.{self.suffix}"
        headers = {"Content-Disposition": f'attachment; filename="{name}"'}
        return StreamingHttpResponse(self.chunks, TYPES[self.suffix], headers=headers)


def of_cases(cases: QuerySet[Case], viewer: User | None, format: Format, asked: str) -> Export:
    """Less those that `viewer` may not see. `asked` tells the trail how they were chosen."""
    if viewer:
        cases = cases.filter(queue__in=rights.queues_of(viewer))
    note("cases", viewer, asked)
    return Export("cases", format, rows.of_cases(cases, viewer).chunks(format))


def cases(viewer: User | None, query: CasesQuery) -> Export:
    found = query.within(Case.objects.filter(queue__in=_queues(viewer, query)), "started_at")
    if query.state:
        found = found.filter(state=query.state)
    return of_cases(search.matching(found, query.q), viewer, query.format, str(query))


def entries(viewer: User | None, query: TrailQuery) -> Export:
    found = _visible_entries(viewer)
    if query.queue:
        found = found.filter(queue_id=_queues(viewer, query)[0].pk)
    note("trail", viewer, str(query))
    table = rows.of_entries(query.within(found, "at"))
    return Export("trail", query.format, table.chunks(query.format))


def pack(viewer: User | None, period: Period) -> Export:
    queues = [q for q in _queues(viewer, period) if not viewer or q in rights.overseen_by(viewer)]
    is_whole = not period.queue and (viewer is None or viewer.sees_whole_desk)
    if not (queues or is_whole):
        raise Forbidden(gettext("The pack is for a queue's auditors and supervisors."))
    found = _visible_entries(viewer)
    if not is_whole:
        found = found.filter(queue_id__in=[queue.pk for queue in queues])
    note("pack", viewer, str(period))
    made = Pack(viewer, queues, found, is_whole, period)
    return Export("pack", "zip", made.chunks())


def proof() -> Iterator[bytes]:
    note("proof", None)
    return rows.as_proof()


@transaction.atomic
def note(what: str, viewer: User | None, asked: str = "", case: Case | None = None) -> None:
    """Before the first byte leaves, so that a download cut short is there too."""
    queue_id, case_id = (case.queue_id, case.pk) if case else (None, None)
    trail.record(
        trail.draft(
            Event.EXPORTED, actor=viewer, queue_id=queue_id, case_id=case_id, why=asked, what=what
        )
    )


def _visible_entries(viewer: User | None) -> QuerySet[Entry]:
    return timeline.visible_entries(viewer) if viewer else Entry.objects.all()


def _queues(viewer: User | None, asked: Period) -> list[Queue]:
    seen = rights.queues_of(viewer) if viewer else Queue.objects.order_by("name")
    queues = [queue for queue in seen if asked.queue in ("", queue.name)]
    if asked.queue and not queues:
        raise NotFound(gettext("You have no queue named {queue!r}.").format(queue=asked.queue))
    return queues

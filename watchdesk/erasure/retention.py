"""Erases all that was over before some time."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet, Subquery

from agents.models import Run
from agents.models.runs import RunState
from approvals.models import LIVE, Proposal
from common import clock
from common.text import ERASED
from console.models import Notice
from trail import losses
from trail.models import Entry, Note
from triage import lifecycle
from triage.models import Case, DeadLetter, Lesson
from watchdesk.erasure import cases, work

BATCH = 200


@dataclass(frozen=True)
class Loose:
    """Rows that belong to no case."""

    name: str
    rows: QuerySet[Any]
    empty: Callable[[QuerySet[Any]], object] = lambda rows: rows.delete()


def sweep() -> None:
    if days := settings.RETENTION_DAYS:
        erase(clock.now() - timedelta(days=days), f"The desk keeps text for {days} days.")


def count(before: datetime) -> Counter[str]:
    found = {each.name: each.rows.count() for each in _loose(before)}
    ready = cases.erasable(_cases(before)).filter(pk__among=_candidates(before))
    return Counter({"cases": ready.count()} | found)


def erase(before: datetime, why: str) -> Counter[str]:
    return Counter(
        {"cases": cases.erase(_cases(before), _candidates(before), why)}
        | {each.name: erase_loose(each, why) for each in _loose(before)}
    )


def proposals(chosen: QuerySet[Proposal]) -> Loose:
    undoing = Proposal.objects.filter(undoes=OuterRef("pk"), state__in=LIVE)
    over = chosen.filter(~Exists(undoing), case=None).exclude(state__in=LIVE).exclude(effect=ERASED)
    return Loose("proposals", over, work.empty_proposals)


def erase_loose(loose: Loose, why: str) -> int:
    erased = 0
    for batch in work.batches(loose.rows.values_list("pk", flat=True), BATCH):
        with lifecycle.changing_cases():
            ids = list(loose.rows.filter(pk__among=batch).values_list("pk", flat=True))
            rows, entries = loose.rows.model.objects.filter(pk__among=ids), Entry.objects.none()
            if rows.model is Entry:
                entries = rows
            elif rows.model is Proposal:
                entries = Entry.objects.filter(proposal_id__among=ids)
                if not work.hold(rows):
                    continue
            if ids:
                loose.empty(rows)
                losses.erase(entries, what=f"{loose.name} ({len(ids)})", why=why, ids=ids)
                erased += len(ids)
    return erased


def _cases(before: datetime) -> QuerySet[Case]:
    # A closed case can go on growing.
    return Case.objects.filter(closed_at__lt=before, last_seen__lt=before)


def _candidates(before: datetime) -> set[int]:
    """Found without reading the cases that are erased already, or the recent ones."""
    unerased = Case.objects.filter(~Q(reason=ERASED), closed_at__isnull=False, closed_at__lt=before)
    # Someone may write on a case after its erasure.
    written_on = _old_notes(before).values_list("case_id", flat=True)
    return {*unerased.values_list("pk", flat=True), *filter(None, written_on)}


def _old_notes(before: datetime) -> QuerySet[Entry]:
    """The entries whose text is older than that. Notes lie in order of time."""
    at = Subquery(Entry.objects.filter(pk=OuterRef("pk")).values("at"))
    notes = Note.objects.alias(at=at).order_by("pk").values_list("pk", flat=True)
    if recent := notes.filter(at__gte=before).first():
        notes = notes.filter(pk__lt=recent)
    return Entry.objects.filter(pk__among=list(notes))


def _loose(before: datetime) -> list[Loose]:
    lately = Entry.objects.filter(proposal_id=OuterRef("pk"), at__gte=before)
    runs = Run.objects.filter(case=None, state=RunState.ENDED, started_at__lt=before)
    lessons = Lesson.objects.filter(case=None, at__lt=before)
    # The cause of a dead letter quotes it.
    causes = _old_notes(before).filter(event__startswith="intake.letter", note__isnull=False)
    return [
        proposals(Proposal.objects.filter(~Exists(lately), proposed_at__lt=before)),
        Loose("runs", runs.exclude(summary=ERASED), work.empty_runs),
        Loose("imported verdicts", lessons.exclude(title=ERASED), work.forget),
        Loose("dead letters", DeadLetter.objects.filter(settled_at__lt=before)),
        Loose("notes on dead letters", causes, lambda _: None),
        Loose("notices", Notice.objects.filter(at__lt=before)),
    ]

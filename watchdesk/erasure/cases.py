"""Erases closed cases, with all that was said about them."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.urls import reverse

from agents.models import Finding, Run
from agents.models.runs import RunState
from approvals.models import LIVE, Proposal
from common import bulk
from common.text import ERASED
from console.models import Notice
from trail import losses
from trail.models import Entry
from triage import indexing, lifecycle, signatures, tallies
from triage.models import (
    Alert,
    Audit,
    Case,
    Lesson,
    Lookup,
    Message,
    MoreText,
    Request,
    RoutingExample,
    Sighting,
)
from watchdesk.erasure import work

# Triage waits for each transaction.
BATCH, ALERTS = 100, 2_000


def unerased(cases: QuerySet[Case]) -> QuerySet[Case]:
    notes = Entry.objects.filter(case_id=OuterRef("pk"), note__isnull=False)
    return cases.filter(~Q(title=ERASED, search_text="", reason=ERASED) | Exists(notes))


def erasable(cases: QuerySet[Case]) -> QuerySet[Case]:
    """Those that are over, and that have something left to erase."""
    this = OuterRef("pk")
    return unerased(cases).filter(
        ~Exists(Audit.objects.filter(case=this, answered_at=None)),
        ~Exists(Proposal.objects.filter(case=this, state__in=LIVE)),
        ~Exists(Run.objects.filter(case=this).exclude(state=RunState.ENDED)),
        closed_at__isnull=False,
        due_at=None,
    )


def erase(cases: QuerySet[Case], candidates: Iterable[int], why: str) -> int:
    """Those of `candidates` that are still among `cases`, and erasable, when their turn comes."""
    erased = 0
    for ids in work.batches(candidates, BATCH):
        done = None
        while done is None:
            done = _step(cases.filter(pk__among=ids), why)
        erased += done
    indexing.shed_erased()
    return erased


def _step(chosen: QuerySet[Case], why: str) -> int | None:
    """How many it erased, or None if it has only got through some of their alerts."""
    with lifecycle.changing_cases():
        cases = list(erasable(chosen).order_by("pk"))
        ids = [case.pk for case in cases]
        proposals = Proposal.objects.filter(case__among=ids)
        if not ids or not work.hold(proposals):
            return 0
        alerts = Alert.objects.filter(case__among=ids).exclude(title=ERASED, original="{}")
        some = list(alerts.values_list("pk", flat=True)[:ALERTS])
        Alert.objects.filter(pk__among=some).update(
            title=ERASED,
            description="",
            entities=[],
            link="",
            oddities="",
            original="{}",
            sender_id="",
        )
        if len(some) == ALERTS:
            losses.erase(
                Entry.objects.none(), what="some alerts of closed cases", why=why, cases=ids
            )
            return None
        _empty(cases)
        _empty_around(ids)
        work.empty_proposals(proposals)
        work.empty_runs(Run.objects.filter(case__among=ids))
        entries = Entry.objects.filter(case_id__among=ids)
        losses.erase(entries, what=f"the text of closed cases ({len(ids)})", why=why, cases=ids)
    return len(ids)


def _empty(cases: list[Case]) -> None:
    for case in cases:
        case.title, case.title_values, case.entities, case.search_text = ERASED, [], [], ""
        case.reason, case.memo, case.rejudge_at = ERASED, {}, None
        if not case.is_request:
            # So that no later alert joins it.
            case.pattern, case.key = signatures.keys(case.queue_id, ERASED, "")
    bulk.save(
        cases, "title title_values entities search_text reason memo rejudge_at pattern key".split()
    )
    # Pages expect a tally for every case's keys. One with no id is counted as new to them.
    moved = [case for case in cases if not case.is_request]
    for case in moved:
        case.pk = None
    tallies.add([(case, case.alert_count) for case in moved])


def _empty_around(ids: list[int]) -> None:
    texts = MoreText.objects.filter(case__among=ids).values_list("pk", flat=True)
    indexing.note_changes(MoreText, texts, erased=True)
    indexing.note_changes(Case, ids, erased=True)
    for table in MoreText, Sighting:
        table.objects.filter(case__among=ids).delete()
    Lookup.objects.filter(case_id__among=ids).delete()
    Finding.objects.filter(case__among=ids).update(summary=ERASED, evidence={})
    Audit.objects.filter(case__among=ids).update(reason=ERASED)
    work.forget(Lesson.objects.filter(case__among=ids))
    Request.objects.filter(case__among=ids).update(text=ERASED, prefill_json="{}", reason=ERASED)
    Message.objects.filter(request__among=ids).update(text=ERASED)
    RoutingExample.objects.filter(request__among=ids).delete()
    paths = [reverse(page, args=[pk]) for pk in ids for page in ("case", "request")]
    Notice.objects.filter(path__among=paths).delete()

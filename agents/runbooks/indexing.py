"""Indexes the runbooks that have changed, and measures recall again."""

from collections import Counter
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet

from agents.models import Passage, Posting, Question, Runbook
from agents.runbooks import reading, search
from agents.runbooks.terms import terms
from common import bulk, clock
from common.errors import Invalid
from common.text import storable
from triage.models import Queue

if TYPE_CHECKING:
    from agents.semantic import Embed

# BM25's usual constants. With the typical length fixed, one document's change touches no other.
SATURATION, LENGTH_MATTERS, TYPICAL_LENGTH = 1.2, 0.75, 120
# A word in a title or heading counts as so many in the text.
HEADING_WEIGHS = 3


def index(runbooks: QuerySet[Runbook]) -> int:
    """Returns how many were indexed."""
    waiting = list(runbooks.values_list("pk", flat=True))
    embed = search.embedder() if waiting else None
    if waiting and embed is None:
        # With the sentence model out of reach, these have all that they can get for now.
        waiting = list(runbooks.exclude(indexed_with="").values_list("pk", flat=True))
    for pk in waiting:
        if runbook := Runbook.objects.filter(pk=pk).first():
            _index(runbook, embed)
    if waiting or Question.objects.filter(measured_at=None).exists():
        measure()
    return len(waiting)


def measure() -> None:
    """Each question is asked as someone in its runbook's queues would ask it."""
    everywhere = list(Queue.objects.values_list("pk", flat=True))
    for question in Question.objects.select_related("runbook").defer("runbook__content"):
        queue_ids = list(question.runbook.queues.values_list("pk", flat=True)) or everywhere
        found = [hit.runbook.pk for hit in search.search(question.text, queue_ids)]
        place = found.index(question.runbook_id) + 1 if question.runbook_id in found else 0
        Question.objects.filter(pk=question.pk).update(place=place, measured_at=clock.now())


def _index(runbook: Runbook, embed: Embed | None) -> None:
    title, error = runbook.title, ""
    sections: list[reading.Section] = []
    try:
        title, sections = reading.read(runbook.name, bytes(runbook.content))
    except Invalid as refusal:
        error = storable(str(refusal))
    passages = [Passage(runbook=runbook, heading=each.heading, text=each.text) for each in sections]
    weights = [_weights(f"{title} {p.heading.removeprefix(title)}", p.text) for p in passages]
    if embed:
        vectors = embed([f"{title}. {each.heading}. {each.text}" for each in passages])
        for passage, vector in zip(passages, vectors, strict=True):
            passage.vector = vector.tobytes()
    with transaction.atomic():
        unchanged = Runbook.objects.filter(pk=runbook.pk, digest=runbook.digest)
        model = settings.SEMANTIC_MODEL if embed else ""
        if unchanged.update(title=title, error=error, indexed_with=model):
            runbook.passages.all().delete()
            Passage.objects.bulk_create(passages)
            rows = (
                (passage.pk, *posting)
                for passage, postings in zip(passages, weights, strict=True)
                for posting in postings
            )
            bulk.insert(Posting, ["passage", "term", "weight", "is_in_heading"], rows)


def _weights(heading: str, text: str) -> list[tuple[str, float, bool]]:
    above, body = set(terms(heading)), terms(text)
    counts = Counter(body) + Counter(dict.fromkeys(above, HEADING_WEIGHS))
    norm = SATURATION * (1 - LENGTH_MATTERS + LENGTH_MATTERS * len(body) / TYPICAL_LENGTH)
    return [(term, n / (n + norm), term in above) for term, n in counts.items()]

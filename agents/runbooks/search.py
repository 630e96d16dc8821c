"""Finds passages: by BM25, and with a sentence model by meaning too."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from math import log
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet

from agents.models import Passage, Posting, Runbook
from agents.runbooks.terms import terms
from common.prepared import replanned
from triage.models import Case

if TYPE_CHECKING:
    from agents.semantic import Embed

RESULTS = 3
QUERY_TERMS = 30
# Reciprocal rank fusion, with its usual constant, over so many from each ranking.
FUSION, FUSED = 60, 30
# Below this cosine, a sentence model's texts have nothing to do with each other.
RELATED = 0.3
# A wrong runbook is worse than none. One is shown on a case if its headings have half of the
# title's words, or if one passage has nearly all of them.
IN_HEADINGS, IN_TEXT = 0.5, 0.75


@dataclass(frozen=True)
class Hit:
    passage: Passage

    @property
    def runbook(self) -> Runbook:
        return self.passage.runbook

    def for_a_model(self) -> dict[str, Any]:
        about = {"runbook": self.runbook.title, "section": self.passage.heading}
        stale = {"warning": "It is overdue for review."} if self.runbook.is_stale else {}
        return about | stale | {"text": self.passage.text}


def readable(queue_ids: Collection[int]) -> QuerySet[Runbook]:
    shared = Runbook.queues.through.objects.filter(runbook=OuterRef("pk"), queue__among=queue_ids)
    runbooks = Runbook.objects.filter(Q(is_for_all=True) | Q(Exists(shared))).defer("content")
    return runbooks if queue_ids else runbooks.none()


def search(query: str, queue_ids: Collection[int], limit: int = RESULTS) -> list[Hit]:
    """The best passage of each of the best runbooks."""
    rankings = [_by_words(_terms(query), queue_ids)[0], _by_meaning(query, queue_ids)]
    fused: dict[int, float] = defaultdict(float)
    best: dict[int, int] = {}
    for ranking in rankings:
        for place, (runbook, passage) in enumerate(_best_of_each(ranking)[:FUSED]):
            fused[runbook] += 1 / (FUSION + place)
            best.setdefault(runbook, passage)
    return _hits([best[each] for each in sorted(fused, key=lambda pk: -fused[pk])[:limit]])


def for_case(case: Case) -> Hit | None:
    """By words alone, since a page must not wait for a sentence model."""
    wanted = {term for term in _terms(case.title) if not term.isdigit()}
    wanted -= {term for entity in case.entity_list for term in terms(entity.value)}
    ranking, found = _by_words(wanted, [case.queue_id])
    for _, passage in ranking:
        above, anywhere = found[passage][True], found[passage].total()
        if anywhere >= min(2, len(wanted)) and (
            above >= IN_HEADINGS * len(wanted) or anywhere >= max(2, IN_TEXT * len(wanted))
        ):
            return next(iter(_hits([passage])), None)
    return None


def embedder() -> Embed | None:
    if not settings.SEMANTIC_MODEL:
        return None
    from agents import semantic

    return semantic.configured()


def _terms(query: str) -> set[str]:
    return set(list(dict.fromkeys(terms(query[:1_000])))[:QUERY_TERMS])


def _by_words(
    wanted: set[str], queue_ids: Collection[int]
) -> tuple[list[tuple[int, int]], dict[int, Counter[bool]]]:
    """(runbook, passage) pairs, best first; and how many words each passage has, by where."""
    rows = _postings(wanted, queue_ids) if wanted and queue_ids else []
    holders, total = Counter(row[0] for row in rows), Passage.objects.count() if rows else 0
    scores: dict[tuple[int, int], float] = defaultdict(float)
    found: dict[int, Counter[bool]] = defaultdict(Counter)
    for term, runbook, passage, weight, is_in_heading in rows:
        rarity = log(1 + (total - holders[term] + 0.5) / (holders[term] + 0.5))
        scores[runbook, passage] += weight * rarity
        found[passage][is_in_heading] += 1
    return sorted(scores, key=lambda pair: (-scores[pair], pair)), found


@replanned
def _postings(
    wanted: Collection[str], queue_ids: Collection[int]
) -> QuerySet[Posting, tuple[str, int, int, float, bool]]:
    postings = Posting.objects.filter(term__among=wanted, passage__runbook__in=readable(queue_ids))
    return postings.values_list("term", "passage__runbook", "passage", "weight", "is_in_heading")


def _by_meaning(query: str, queue_ids: Collection[int]) -> list[tuple[int, int]]:
    if (embed := embedder()) is None:
        return []
    import numpy as np

    current = readable(queue_ids).filter(indexed_with=settings.SEMANTIC_MODEL)
    passages = Passage.objects.filter(runbook__in=current, vector__isnull=False)
    if not (rows := list(passages.values_list("runbook", "pk", "vector"))):
        return []
    vectors = np.frombuffer(b"".join(row[2] or b"" for row in rows), np.float32)
    cosines = vectors.reshape(len(rows), -1) @ embed([query])[0]
    return [rows[at][:2] for at in np.argsort(-cosines) if cosines[at] >= RELATED]


def _best_of_each(ranking: list[tuple[int, int]]) -> list[tuple[int, int]]:
    best: dict[int, int] = {}
    for runbook, passage in ranking:
        best.setdefault(runbook, passage)
    return list(best.items())


def _hits(ids: list[int]) -> list[Hit]:
    found = {passage.pk: passage for passage in _passages(ids)} if ids else {}
    return [Hit(found[pk]) for pk in ids if pk in found]


@replanned
def _passages(ids: Collection[int]) -> QuerySet[Passage]:
    passages = Passage.objects.filter(pk__among=ids).select_related("runbook")
    return passages.defer("vector", "runbook__content")

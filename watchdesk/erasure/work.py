"""Erases what hangs on a case, or stands alone. Call these in the transaction that records it."""

from collections.abc import Iterable, Iterator
from itertools import islice

from django.db.models import F, QuerySet

from agents.models import Run
from agents.models.runs import Step
from approvals.models import LIVE, Comment, Decision, Proposal
from common import bulk, wake
from common.text import ERASED, canonical
from console.models import Notice
from triage.models import Lesson


def batches(ids: Iterable[int], size: int) -> Iterator[list[int]]:
    """Listed once, since asking for each batch in order of id would walk the whole table."""
    rest = iter(sorted(ids))
    while not wake.stopping.is_set() and (batch := list(islice(rest, size))):
        yield batch


def hold(proposals: QuerySet[Proposal]) -> bool:
    """Keeps anyone from asking for an undo meanwhile, and says whether all are still settled."""
    proposals.update(version=F("version") + 1)
    return not Proposal.objects.filter(undoes__in=proposals, state__in=LIVE).exists()


def empty_proposals(chosen: QuerySet[Proposal]) -> None:
    proposals = list(chosen)
    for each in proposals:
        each.arguments_json = canonical(dict.fromkeys(each.arguments, ERASED))
        each.reason = each.effect = each.result = ERASED
    bulk.save(proposals, ["arguments_json", "reason", "effect", "result"])
    ids = [each.pk for each in proposals]
    Decision.objects.filter(proposal__among=ids).update(reason=ERASED, alternative_json="null")
    Comment.objects.filter(proposal__among=ids).update(text=ERASED)
    Notice.objects.filter(proposal_id__among=ids).delete()


def empty_runs(runs: QuerySet[Run]) -> None:
    Step.objects.filter(run__in=runs).delete()
    runs.update(task="", summary=ERASED, answer_json="null", memo={})


def forget(lessons: QuerySet[Lesson]) -> None:
    """That a pattern was once real must go on guarding it, which its hashes are enough for."""
    lessons.filter(is_real=False).delete()
    lessons.update(title=ERASED, title_values=[], entity="")

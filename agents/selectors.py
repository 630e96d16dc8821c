from collections.abc import Collection

from django.db.models import Q, QuerySet

from accounts.models import User
from agents.models import Run
from common.errors import NotFound
from common.prepared import prepared
from triage import audits, rights
from triage.models import Case


def visible_to(user_id: int, queue_ids: Collection[int]) -> QuerySet[Run]:
    """A run shows its case, so a reader needs both the run's queue and the case's."""
    of_their_cases = Q(case=None) | Q(case__queue__among=queue_ids)
    return not_private_to_others(user_id).filter(of_their_cases, queue__among=queue_ids)


def not_private_to_others(user_id: int) -> QuerySet[Run]:
    return Run.objects.filter(Q(is_private=False) | Q(asker=user_id))


def one(user: User, run_id: int) -> Run:
    runs = visible_to(user.pk, rights.ids_of(user))
    run = runs.select_related("case", "queue", "asker").filter(pk=run_id).first()
    if run is None or (run.case and run.case.is_closed and audits.blinds(user, run.case)):
        raise NotFound(f"There is no run {run_id} that you may see.")
    return run


def advice_on(case: Case) -> Run | None:
    """The latest that all of its queue may read."""
    for run in _latest_shared(case.pk, case.queue_id):
        run.case = case
        return run
    return None


@prepared
def _latest_shared(case_id: int, queue_id: int) -> QuerySet[Run]:
    shared = Run.objects.filter(case=case_id, queue=queue_id, is_private=False, is_trial=False)
    return shared.filter(parent=None).select_related("proposal").order_by("-pk")[:1]

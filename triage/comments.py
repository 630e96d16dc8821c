"""What people say to each other on a case. It is kept in the trail, and nowhere else."""

import re

from accounts.models import User
from common.text import written
from trail import services as trail
from trail.events import Event
from triage import claims, lifecycle, rights, selectors
from triage.models import Case

MENTION = re.compile(r"(?<![\w@])@(\w[\w.@+-]*)")


def comment(case_id: int, *, actor: User, text: str) -> Case:
    """It tells the case's owner, and those whom it names with @, if they work in the queue."""
    text = written(text, "comment", required=True)
    # A name may end a sentence.
    names = {each for name in MENTION.findall(text)[:50] for each in (name, name.rstrip(".-"))}
    with selectors.changing(case_id, actor) as case:
        workers = rights.worker_ids(case.queue_id) if names else {}
        told = sorted(filter(None, {*map(workers.get, names), case.claimed_by_id}))
        trail.record(lifecycle.entry(Event.CASE_COMMENT, case, actor=actor, why=text, told=told))
        if case.claimed_by_id == actor.pk and not case.snoozed_until:
            return claims.claim(case_id, actor=actor)
    return case

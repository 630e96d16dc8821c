"""One verdict on many cases, for just those that are as their author was shown them."""

from collections.abc import Mapping
from dataclasses import dataclass

from accounts.models import User
from accounts.services import require_person
from common.errors import Invalid
from common.text import written
from triage import lifecycle, rights, selectors, verdicts
from triage.models import Case
from triage.vocabulary import Verdict

MOST = 200


@dataclass(frozen=True)
class Result:
    answered: list[Case]
    skipped: list[tuple[Case, str]]


def why_not(case: Case, actor: User) -> str:
    """Why a verdict on many leaves this one out, if it does."""
    reasons = {
        "It is in a queue that you only read.": not rights.works(actor, case.queue_id),
        "It is closed.": case.is_closed,
        "It is a request.": case.is_request,
        "It is real.": case.verdict == Verdict.REAL,
        "It is merged with others.": case.is_merged,
        "Someone else has it.": case.claimed_by_id not in (None, actor.pk),
    }
    return next((reason for reason, applies in reasons.items() if applies), "")


def give_verdicts(
    shown: Mapping[int, int | None], *, actor: User, verdict: Verdict, note: str = ""
) -> Result:
    """`shown` gives each case's id with its version."""
    require_person(actor)
    note, result = written(note, "note"), Result([], [])
    if not 0 < len(shown) <= MOST:
        raise Invalid(f"Choose from 1 to {MOST} cases.")
    visible = selectors.visible_cases(actor)
    for case_id, version in shown.items():
        # One at a time, so that others' verdicts and intake need not wait for all of them.
        with lifecycle.changing_cases():
            if (case := visible.filter(pk=case_id).first()) is None:
                continue
            has_changed = "It has changed since you saw it." * (case.version != version)
            if reason := why_not(case, actor) or has_changed:
                result.skipped.append((case, reason))
            else:
                verdicts.record_verdict(case, verdict, actor, note)
                result.answered.append(case)
    return result

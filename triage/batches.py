"""One verdict on many cases, for just those that are as their author was shown them."""

from collections.abc import Mapping
from dataclasses import dataclass

from django.utils.translation import gettext, gettext_noop

from accounts.models import User
from accounts.services import require_person
from common.errors import Invalid
from common.prepared import LAST_ID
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
        gettext_noop("It is in a queue that you only read."): not rights.works(
            actor, case.queue_id
        ),
        gettext_noop("It is closed."): case.is_closed,
        gettext_noop("It is a request."): case.is_request,
        gettext_noop("It is real."): case.verdict == Verdict.REAL,
        gettext_noop("It is merged with others."): case.is_merged,
        gettext_noop("Someone else has it."): case.claimed_by_id not in (None, actor.pk),
    }
    return next((gettext(reason) for reason, applies in reasons.items() if applies), "")


def give_verdicts(
    shown: Mapping[int, int | None], *, actor: User, verdict: Verdict, note: str = ""
) -> Result:
    """`shown` gives each case's id with its version."""
    require_person(actor)
    note, result = written(note, "note"), Result([], [])
    if not 0 < len(shown) <= MOST:
        raise Invalid(gettext("Choose from 1 to {most} cases.").format(most=MOST))
    ids = [pk for pk in shown if 0 < pk <= LAST_ID]
    with lifecycle.changing_cases():
        found = selectors.visible_cases(actor).filter(pk__among=ids).in_bulk()
        for case in (found[pk] for pk in ids if pk in found):
            reason = why_not(case, actor)
            if not reason and case.version != shown[case.pk]:
                reason = gettext("It has changed since you saw it.")
            if reason:
                result.skipped.append((case, reason))
            else:
                result.answered.append(case)
        verdicts.record_verdict(result.answered, verdict, actor, note)
    return result

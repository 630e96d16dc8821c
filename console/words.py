"""Machine values as a person reads them. What is stored, hashed or sent stays English."""

import json
from functools import lru_cache

from django.utils.translation import get_language, gettext, pgettext

from accounts.models import Scope, Theme
from agents.models import Ending, RunState, Status
from approvals import models as approvals
from trail.events import Event
from trail.models import Entry
from triage import autonomy, figures
from triage.vocabulary import Guard, ReasonCode, Severity, State, Verdict

CONTEXT = "word"
SPELLED_OUT: dict[object, str] = {figures.AUTO: "closed automatically"}
# These two lists are for the catalogue: no call names what they hold.
WORDS = [
    *Severity.labels,
    *(value for kind in (State, Verdict, RunState, Status) for value in kind.values),
    *approvals.State.values,
    *approvals.Channel.values,
    *(label.lower() for label in ReasonCode.labels),
    *(SPELLED_OUT.get(outcome, outcome) for outcome in figures.OUTCOMES),
    *autonomy.WORDS.values(),
    *"on off auto-closed request requester host user back added removed changed confirmed".split(),
    *"queue source asset rule action channel tool agent price budget runbook".split(),
    *"cases trail pack record config enricher matcher resolver learner router".split(),
    *("investigator", "second-opinion", "sign-on group"),
    *("saved a question for", "removed a question for"),
]
LABELS = [label for kind in (Event, Guard, Ending, Scope, Theme) for label in kind.labels]
# The keys of an entry's data that hold one of `WORDS`, and never a name that someone chose.
WORDED = {"verdict", "switch", "position", "kind", "change", "where", "what"}


def word(value: object) -> str:
    """One that is not among `WORDS` is shown as it is."""
    return _word(SPELLED_OUT.get(value, str(value or "")), get_language())


@lru_cache(1_000)
def _word(value: str, language: str) -> str:
    return pgettext(CONTEXT, value)


def translated(label: object) -> str:
    """For one of `LABELS`."""
    return gettext(str(label)) if label else ""


def sentence(entry: Entry) -> str:
    data = {k: word(v) if k in WORDED else v for k, v in json.loads(entry.data).items()}
    return translated(Event(entry.event).label).format_map(data)

"""All that the learner may see of a case."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db.models import QuerySet

from agents.learner.pattern import Pattern, Taught
from common import clock
from common.prepared import replanned
from triage import neighbours, tallies
from triage.models import Case, Lesson

# By then a verdict has faded to a sixty-fourth.
FORGOTTEN_AFTER = timedelta(days=180)


@dataclass(frozen=True)
class Facts:
    case: Case
    pattern: Pattern
    anywhere: tallies.Count
    here: tallies.Count
    reals: Sequence[neighbours.Real]


def gather(cases: Sequence[Case]) -> dict[int, Facts]:
    """A case whose signature nobody has judged is none of the learner's business."""
    now = clock.now()
    lessons = defaultdict(list)
    rows = _taught({case.pattern for case in cases}, now - FORGOTTEN_AFTER)
    for lesson in sorted(map(Taught._make, rows)):
        lessons[lesson.pattern].append(lesson)
    patterns = {key: Pattern(taught, now) for key, taught in lessons.items()}
    cases = [case for case in cases if case.pattern in patterns and not case.verdict]
    if not cases:
        return {}
    counts = tallies.of(cases)
    reals = neighbours.reals_near(cases)
    return {
        case.pk: Facts(
            case,
            patterns[case.pattern],
            counts[case.pattern],
            counts[case.key],
            reals[case.queue_id],
        )
        for case in cases
    }


@replanned
def _taught(patterns: Collection[str], since: datetime) -> QuerySet[Lesson, Any]:
    lessons = Lesson.objects.filter(pattern__among=patterns, at__gte=since)
    return lessons.values_list(*Taught._fields)

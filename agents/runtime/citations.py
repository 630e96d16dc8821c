"""Checks that what an answer quotes is really in the result that it names."""

import re
from collections.abc import Sequence

from django.db.models import QuerySet
from pydantic import Field

from agents.models import Kind, Run, Step
from agents.models.runs import team_under
from agents.runtime import transcript
from agents.runtime.role import Part
from common.errors import Invalid
from common.prepared import prepared

# Fewer letters and digits would be found in any result.
SHORTEST_QUOTE = 4
# What JSON adds to a text, and so what a faithful quote may differ in.
SPELLING = re.compile(r"\\+[nrt]|[\s\\\"']")


class Citation(Part):
    claim: str = Field(min_length=1, max_length=500, description="One fact, in one sentence.")
    result: str = Field(description="The id of the result that shows it, such as R12.")
    quote: str = Field(max_length=500, description="The words that show it, copied exactly.")
    disagrees_with: str = Field(description="The id of a result that says otherwise, or empty.")


def results_of(run: Run) -> dict[str, Step]:
    """Its whole team's, by label."""
    return {step.label: step for step in _results(run.top_id)}


@prepared
def _results(top_id: int) -> QuerySet[Step]:
    return Step.objects.filter(run__in=team_under(top_id), kind=Kind.RESULT.value)


def checked(run: Run, evidence: Sequence[Citation]) -> tuple[Citation, ...]:
    """The same rows, with disagreements first. Raises `Invalid`, naming every fault."""
    results, faults = results_of(run), []
    for number, row in enumerate(evidence, start=1):
        if unknown := {row.result, row.disagrees_with or row.result} - results.keys():
            faults.append(f"Row {number} cites {min(unknown)!r}, which is no result of this run.")
        elif len(re.findall(r"\w", row.quote)) < SHORTEST_QUOTE:
            faults.append(f"Row {number} quotes too little to show anything.")
        elif not _is_in(row.quote, results[row.result]):
            faults.append(f"Row {number} quotes words that are not in {row.result}.")
    if faults:
        raise Invalid(" ".join(faults))
    return tuple(sorted(evidence, key=lambda row: not row.disagrees_with))


def _is_in(quote: str, result: Step) -> bool:
    text = transcript.text_of(result).partition('"data":')[2]
    # In a Windows path, \n and \t are no escapes.
    return any(
        re.sub(noise, "", quote).casefold() in re.sub(noise, "", text).casefold()
        for noise in (SPELLING, r"[\s\\\"']")
    )

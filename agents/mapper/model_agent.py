"""Answers "how do these fields map?" with a model, which is shown the local draft to improve on.

It may not put a mapping to use, leave records out, or take an unknown state for resolved.
"""

from typing import NamedTuple

from pydantic import ValidationError

from accounts.models import User
from agents.mapper import samples
from agents.mapper.contract import MappingDraft
from agents.mapper.model_contract import ModelDraft
from agents.mapper.preview import Preview, preview
from agents.mapper.profile import IN_LIST, profile
from agents.mapper.writing import as_yaml
from agents.models import Run, Step
from agents.runtime import runs, transcript
from agents.runtime.masking import masked
from agents.runtime.role import Role
from common.errors import Invalid
from common.specs import explain
from common.text import shorten, storable
from triage.formats.language import MappingSpec
from triage.intake.cleaning import NO_TITLE
from triage.models import Source

RECORDS_SHOWN = 3
INSTRUCTIONS = """\
A team wants to take in alerts from a sender that we have no format for. From the profile of its \
fields, a few records and a draft made by word lists, write the mapping. Keep what the draft has \
right. A person reads your evidence and approves. You cite no results.

Each value is JSON. Expressions are JMESPath strings, such as "rule.name || message".
- records: the path of the list or object that holds the alerts, with no filter, if the body is \
not itself the alert. Every other expression then starts from one record.
- title (required): a short name for what happened, the same each time that it happens.
- time: when it happened, in any usual spelling or as Unix time. dates: "day-first" or \
"month-first", only if the sample shows which.
- severity: an expression, or {"field": ..., "values": {"P1": "critical"}}, or {"field": ..., \
"at_least": {"0": "low", "7": "high"}}. The words are info, low, medium, high and critical.
- state: the same, with the words firing and resolved. Leave it out if the sender never resolves.
- entities: a list such as [{"host": ...}, {"ip": ...}, {"user": ...}]. Alerts are grouped by \
the first.
- id: what a retry shares. series: what a firing and its resolution share.
- link: a page for people. description: the longer text.

Mark as a guess whatever rests on what you know of the sender, and not on the sample."""


class Opening(NamedTuple):
    steps: list[Step]
    # What the answer is checked against. The model is not sent it.
    memo: dict[str, str]


def opening(sample: samples.Sample, local: MappingDraft) -> Opening:
    lines = storable(samples.as_lines(sample))
    # Masked first: in a profile, a value no longer stands under the name that gives it away.
    records = masked(samples.objects(_sample(lines)))
    # A long result is cut, and an alert's own fields are near its top.
    fields = sorted(profile(records).fields, key=lambda field: len(field.steps))
    described = [
        f"{each.path}: {each.type}, in {len(each.present)} of {len(records)}, "
        f"{len(each.distinct)} distinct, {each.range}: {shorten(' | '.join(each.distinct), 120)}"
        for each in fields
        if each.values
    ]
    steps = [
        transcript.given("profile", described),
        transcript.given("draft", {each.key: each.value for each in local.choices}),
        *(transcript.given("record", each) for each in records[:RECORDS_SHOWN]),
        transcript.told("How do these fields map?"),
    ]
    return Opening(steps, {"sample": lines, "local": as_yaml(local)})


def start(role: Role, source: Source, opening: Opening, asker: User | None) -> Run:
    return runs.start(
        role,
        opening.steps,
        queue=source.queue,
        asker=asker,
        # What was pasted has not been sent to the queue, and may never be.
        is_private=asker is not None,
        priority=runs.SOMEONE_WAITS,
        memo=opening.memo,
    )


def accept(run: Run, answer: ModelDraft) -> ModelDraft:
    if not answer.lines:
        return answer
    try:
        draft = answer.as_draft()
    except ValidationError as error:
        raise Invalid(f"{'; '.join(explain(error.errors()))}.") from error
    except ValueError as error:
        raise Invalid(f"A value_json is not JSON ({error}).") from error
    sample = _sample(run.memo["sample"])
    _check_nothing_is_hidden(draft.spec, sample)
    local = preview(run.memo["local"], sample) if run.memo["local"] else None
    _check_it_reads(draft.spec, preview(as_yaml(draft), sample), local)
    return answer


def written_by(run: Run) -> str:
    """The run's mapping, or nothing if it has none."""
    if not (run.answer and (answer := ModelDraft.model_validate(run.answer)).lines):
        return ""
    return f"# Drafted by a model, {run.model}, in run {run.pk}.\n\n{as_yaml(answer.as_draft())}"


def _check_nothing_is_hidden(spec: MappingSpec, sample: samples.Sample) -> None:
    if spec.state and spec.state.otherwise == "resolved":
        raise Invalid("A state that is not listed may not count as resolved.")
    if spec.records:
        start = spec.records.removesuffix(IN_LIST)
        paths = (field.path for field in profile(samples.objects(sample)).fields)
        if not any(path.startswith((f"{start}.", f"{start}{IN_LIST}.")) for path in paths):
            raise Invalid("`records` must be a path as the profile spells it, with no filter.")


def _check_it_reads(spec: MappingSpec, result: Preview, local: Preview | None) -> None:
    found = {
        "title": any(alert.title != NO_TITLE for alert in result.alerts),
        "time": any(alert.time_as_given for alert in result.alerts),
        "state": any(alert.has_state for alert in result.alerts),
        "entities": any(alert.entities for alert in result.alerts),
        "id": any(alert.sender_id for alert in result.alerts),
    }
    if empty := [key for key, is_found in found.items() if getattr(spec, key) and not is_found]:
        raise Invalid(f"Nothing in the sample is found by {', '.join(empty)}.")
    if local and result.share_of_misfits > local.share_of_misfits:
        place, cause = result.misfits[0]
        raise Invalid(f"It fits fewer records than the draft does. At {place}: {cause}.")


def _sample(lines: str) -> samples.Sample:
    return samples.from_body(lines.encode())


def _forget_sample(run: Run) -> None:
    runs.change(run, memo={})


# An answer, one correction, and room for a reply that is no answer.
ROLE = Role("mapper", ModelDraft, INSTRUCTIONS, accept, _forget_sample, tools=[], steps=3)

"""A case as a row of a queue. Fifty are drawn at once, so the choices are made here."""

from typing import NamedTuple

from common.text import count
from console import times
from triage.models import Case
from triage.vocabulary import Criticality, ReasonCode, Severity, State


class Row(NamedTuple):
    id: str
    title: str
    time: str
    lateness: str
    shape: str
    severity: str
    entity: str
    size: str
    tag: str
    tag_kind: str


def of(case: Case, may_audit: bool) -> Row:
    """One who may audit is not told what closed a case, since it may be theirs to check."""
    if case.snoozed_until:
        time = f"back {times.ago_or_ahead(case.snoozed_until)}"
    elif case.awaits_response or case.is_late:
        time = times.left(case.respond_by)
    else:
        time = times.ago_or_ahead(case.last_seen)
    size = f"×{case.alert_count:,}" if case.alert_count > 1 else ""
    return Row(
        str(case.pk),
        case.title,
        time,
        "late" if case.is_late else "",
        "tag" if case.is_request else f"severity s{case.severity}",
        "request" if case.is_request else Severity(case.severity).label,
        case.entity,
        count(case.member_count + 1, "case") if case.member_count else size,
        *_tag(case, may_audit),
    )


def _tag(case: Case, may_audit: bool) -> tuple[str, str]:
    if case.verdict:
        return case.verdict, case.verdict
    if case.closer:
        return "auto-closed" if may_audit else ReasonCode(case.reason_code).label.lower(), ""
    if case.claimed_by_id:
        return str(case.claimed_by), ""
    if case.advised:
        return "would close", "machine"
    if case.criticality > Criticality.MEDIUM:
        return f"{Criticality(case.criticality).label} asset", "warn"
    return "new" if case.state == State.NEW else "", ""

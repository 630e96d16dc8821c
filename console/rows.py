"""A case as a row of a queue. Fifty are drawn at once, so the choices are made here."""

from collections.abc import Sequence
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Max
from django.utils.translation import gettext, ngettext

from console import times
from console.words import word
from triage.models import Case
from triage.vocabulary import Criticality, ReasonCode, Severity, State


class Row(NamedTuple):
    id: str
    tick: str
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
        time = gettext("back {when}").format(when=times.ago_or_ahead(case.snoozed_until))
    elif case.awaits_response or case.is_late:
        time = times.left(case.respond_by)
    else:
        time = times.ago_or_ahead(case.last_seen)
    if case.member_count:
        cases = case.member_count + 1
        size = ngettext("{number} case", "{number} cases", cases).format(number=cases)
    else:
        size = f"×{intcomma(case.alert_count)}" if case.alert_count > 1 else ""
    return Row(
        str(case.pk),
        gettext("Tick case {id}").format(id=case.pk),
        case.title,
        time,
        "late" if case.is_late else "",
        "tag" if case.is_request else f"severity s{case.severity}",
        word("request" if case.is_request else Severity(case.severity).label),
        case.entity,
        size,
        *_tag(case, may_audit),
    )


def with_worst(cases: Sequence[Case]) -> list[tuple[Case, Severity | None]]:
    """Each with the worst severity that is merged into it, if that is above its own."""
    members = Case.objects.filter(lead__in=[case.pk for case in cases if case.member_count])
    worst = dict(members.order_by().values_list("lead").annotate(Max("severity")))
    return [
        (case, Severity(worst[case.pk]) if worst.get(case.pk, 0) > case.severity else None)
        for case in cases
    ]


def worst_member(case: Case) -> Severity | None:
    return with_worst([case])[0][1] if case.member_count else None


def _tag(case: Case, may_audit: bool) -> tuple[str, str]:
    if case.verdict:
        return word(case.verdict), case.verdict
    if case.closer:
        return word("auto-closed" if may_audit else ReasonCode(case.reason_code).label.lower()), ""
    if case.claimed_by_id:
        return str(case.claimed_by), ""
    if case.advised:
        return gettext("would close"), "machine"
    if case.criticality > Criticality.MEDIUM:
        criticality = word(Criticality(case.criticality).label)
        return gettext("{criticality} asset").format(criticality=criticality), "warn"
    return word("new") if case.state == State.NEW else "", ""

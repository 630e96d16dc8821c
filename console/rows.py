"""A case as a row of a queue, or a line of a list. Templates take three times as long over them."""

from collections.abc import Sequence

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Max
from django.template.loader import render_to_string
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext, ngettext

from console import times
from console.listing import Listing
from console.words import word
from triage.models import Case
from triage.vocabulary import Criticality, ReasonCode, Severity, State

TICK = (
    '<label class="tick"><input type="checkbox" form="ticked" name="case" value="{}" '
    'aria-label="{}"></label>'
)
ROW = """{tick}<a class="row" data-id="{id}" href="/cases/{id}/?{parameters}">
  <span class="row-title">{title}</span><span class="row-side {lateness}">{time}</span>
  <span class="row-meta"><span class="{shape}">{severity}</span>{worst}\
<span class="entity">{entity}</span>{size}</span>{tag}
</a>"""
TAG = '<span class="row-side"><span class="tag {1}">{0}</span></span>'
LINE = """<li><span class="{shape}">{severity}</span>\
<a class="grow" href="/cases/{id}/">{title}</a>{worst}<span class="muted entity">{entity}</span>\
{size}{tag}<span class="muted">{time}</span></li>"""


def drawn(listing: Listing, case: Case, worst: Severity | None) -> SafeString:
    label, tag = gettext("Tick case {id}").format(id=case.pk), _tag(case, listing.may_audit)
    return format_html(
        ROW,
        tick=format_html(TICK, case.pk, label) if listing.may_work else "",
        id=case.pk,
        parameters=listing.parameters,
        title=case.title,
        lateness="late" if case.is_late else "",
        time=_time(case),
        shape="tag" if case.is_request else f"severity s{case.severity}",
        severity=word("request" if case.is_request else Severity(case.severity).label),
        worst=_worst(worst),
        entity=case.entity,
        size=_size(case),
        tag=format_html(TAG, *tag) if tag[0] else "",
    )


def line(case: Case, tag: object = "", kind: str = "", worst: Severity | None = None) -> SafeString:
    size = f"×{intcomma(case.alert_count)}" if case.alert_count > 1 else ""
    return format_html(
        LINE,
        shape="severity" if case.is_request else f"severity s{case.severity}",
        severity=word("request" if case.is_request else Severity(case.severity).label),
        id=case.pk,
        title=case.title,
        worst=_worst(worst),
        entity=case.entity,
        size=size and format_html('<span class="muted">{}</span>', size),
        tag=format_html('<span class="tag {}">{}</span>', kind, tag) if tag else "",
        time=times.when(case.last_seen),
    )


def outcome(case: Case) -> str:
    return word(case.verdict or ("auto-closed" if case.closer else case.state))


def with_worst(cases: Sequence[Case]) -> list[tuple[Case, Severity | None]]:
    """Each with the worst severity that is merged into it, if that is above its own."""
    worst = {}
    if leads := [case.pk for case in cases if case.member_count]:
        members = Case.objects.filter(lead__in=leads).order_by()
        worst = dict(members.values_list("lead").annotate(Max("severity")))
    return [
        (case, Severity(worst[case.pk]) if worst.get(case.pk, 0) > case.severity else None)
        for case in cases
    ]


def worst_member(case: Case) -> Severity | None:
    return with_worst([case])[0][1]


def _worst(worst: Severity | None) -> str:
    return render_to_string("console/case/worst.html", {"worst": worst}) if worst else ""


def _time(case: Case) -> str:
    if case.snoozed_until:
        return gettext("back {when}").format(when=times.ago_or_ahead(case.snoozed_until))
    if case.awaits_response or case.is_late:
        return times.left(case.respond_by)
    return times.ago_or_ahead(case.last_seen)


def _size(case: Case) -> str:
    if case.member_count:
        cases = case.member_count + 1
        return ngettext("{number} case", "{number} cases", cases).format(number=cases)
    return f"×{intcomma(case.alert_count)}" if case.alert_count > 1 else ""


def _tag(case: Case, may_audit: bool) -> tuple[str, str]:
    """One who may audit is not told what closed a case, since it may be theirs to check."""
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

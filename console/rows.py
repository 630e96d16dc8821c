"""Cases and proposals as the rows of lists. Templates take three times as long over them."""

from collections.abc import Collection, Sequence

from django.contrib.humanize.templatetags.humanize import intcomma
from django.db.models import Max, QuerySet
from django.template.loader import render_to_string
from django.utils.html import escape
from django.utils.safestring import SafeString
from django.utils.translation import gettext, ngettext

from accounts.models import User
from approvals.models import Proposal
from common.prepared import prepared
from common.text import shorten
from console import times
from console.listing import Listing
from console.markup import html, joined
from console.words import word
from triage.conditions import SEVERITIES
from triage.models import Case
from triage.vocabulary import Criticality, ReasonCode, Severity, State


def listed(listing: Listing) -> SafeString:
    return joined(
        t'<li id="row-{case.pk}">{drawn(listing, case, worst)}</li>'
        for case, worst in with_worst(listing.rows)
    )


def drawn(listing: Listing, case: Case, worst: Severity | None) -> SafeString:
    label, (tag, kind) = gettext("Tick case {id}").format(id=case.pk), _tag(case, listing.may_audit)
    tick = t"""<label class="tick">\
<input type="checkbox" form="ticked" name="case" value="{case.pk}" aria-label="{label}"></label>"""
    side = t'<span class="row-side"><span class="tag {kind}">{tag}</span></span>'
    lateness = "late" if case.is_late else ""
    row = t"""<a class="row" data-id="{case.pk}" href="/cases/{case.pk}/?{listing.parameters}">
  <span class="row-title">{case.title}</span><span class="row-side {lateness}">{_time(case)}</span>
  <span class="row-meta">{_severity(case, of_request="tag")}{_worst(worst)}\
<span class="entity">{case.entity}</span>{_size(case)}</span>{html(side) if tag else ""}
</a>"""
    return html(tick + row if listing.may_work else row)


def line(case: Case, tag: object = "", kind: str = "", worst: Severity | None = None) -> SafeString:
    size = _alerts(case) and html(t'<span class="muted">{_alerts(case)}</span>')
    tagged = html(t'<span class="tag {kind}">{tag}</span>') if tag else ""
    return html(t"""<li>{_severity(case, of_request="severity")}\
<a class="grow" href="/cases/{case.pk}/">{case.title}</a>{_worst(worst)}\
<span class="muted entity">{case.entity}</span>{size}{tagged}\
<span class="muted">{times.when(case.last_seen)}</span></li>""")


def offer(case: Case, viewer: User) -> SafeString:
    """Ticked, to be merged."""
    tags = t""
    if case.claimed_by_id not in (None, viewer.pk):
        tags += t'<span class="tag warn">{gettext("someone else has it")}</span>'
    if case.verdict:
        tags += t'<span class="tag real">{gettext("real")}</span>'
    return html(t"""<li><label class="grow">\
<input type="checkbox" name="case" value="{case.pk}:{case.version}" checked> {case.title} \
<span class="muted">{case.entity}</span></label>{html(tags)}\
<a href="/cases/{case.pk}/">{times.when(case.first_seen)}</a></li>""")


def member(case: Case, may_split: bool) -> SafeString:
    button = t"""<button class="plain" form="split-off" formaction="/cases/{case.pk}/act/">\
{gettext("Split off")}</button>"""
    return html(t"""<li>{_severity(case, of_request="severity")}\
<a class="grow" href="/cases/{case.pk}/">{case.title}</a>\
<span class="muted entity">{case.entity}</span><span class="muted">{_alerts(case)}</span>\
<span class="muted">{times.exactly(case.first_seen)}</span>\
{html(button) if may_split else ""}</li>""")


def proposal(each: Proposal) -> SafeString:
    if each.is_pending and each.deadline:
        due = escape(gettext("due %(deadline)s"))
        time = SafeString(due % {"deadline": times.when(each.deadline)})
    else:
        time = times.when(each.proposed_at)
    return html(t"""<a class="row" data-id="{each.pk}" href="/approvals/{each.pk}/">
  <span class="row-title">{each.effect}</span><span class="row-side">{time}</span>
  <span class="row-meta"><span class="entity">{each.action} · {each.proposer}</span></span>
  <span class="row-side">{_state(each)}</span>
</a>""")


def on_a_case(proposals: Sequence[Proposal]) -> SafeString:
    by = gettext("proposed by %(proposer)s")
    return joined(
        t"""<li>{_state(each)} \
<a href="/approvals/{each.pk}/">{each.effect}</a>
  <span class="muted">{by % {"proposer": each.proposer}}</span>
  {each.result and html(t'<p class="why">{shorten(each.result, 300)}</p>')}</li>"""
        for each in proposals
    )


def outcome(case: Case) -> str:
    return word(case.verdict or ("auto-closed" if case.closer else case.state))


def with_worst(cases: Sequence[Case]) -> list[tuple[Case, Severity | None]]:
    """Each with the worst severity that is merged into it, if that is above its own."""
    leads = [case.pk for case in cases if case.member_count]
    worst = dict(_worst_of(leads)) if leads else {}
    return [
        (case, Severity(worst[case.pk]) if worst.get(case.pk, 0) > case.severity else None)
        for case in cases
    ]


def worst_member(case: Case) -> Severity | None:
    return with_worst([case])[0][1]


@prepared
def _worst_of(lead_ids: Collection[int]) -> QuerySet[Case, tuple[int, int]]:
    members = Case.objects.filter(lead__among=lead_ids).order_by()
    return members.values_list("lead").annotate(Max("severity"))


def _severity(case: Case, *, of_request: str) -> SafeString:
    if case.is_request:
        return html(t'<span class="{of_request}">{word("request")}</span>')
    return html(t'<span class="severity s{case.severity}">{word(SEVERITIES[case.severity])}</span>')


def _state(each: Proposal) -> SafeString:
    return html(t'<span class="tag {each.state}">{word(each.state)}</span>')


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
    return _alerts(case)


def _alerts(case: Case) -> str:
    # Grouping digits takes as long as the rest of the row.
    number = case.alert_count if case.alert_count < 1_000 else intcomma(case.alert_count)
    return f"×{number}" if case.alert_count > 1 else ""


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

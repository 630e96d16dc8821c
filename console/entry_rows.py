"""The trail's entries as pages list them. Templates take three times as long over them."""

from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext

from console import times
from console.markup import html
from console.timeline import Line
from trail.events import Event
from triage.models import Case


def in_timeline(line: Line, of_case: Case | None, names_cases: bool) -> SafeString:
    """On a lead's timeline, the entries of its members name their cases."""
    entry, link = line.entry, t""
    is_of_a_member = of_case and of_case.member_count and entry.case_id != of_case.pk
    if entry.case_id and (names_cases or is_of_a_member):
        name = gettext("case {id}").format(id=entry.case_id)
        link = t'<a href="/cases/{entry.case_id}/">{name}</a> '
    why = _why(line, "said description" if entry.event == Event.CASE_COMMENT else "why")
    return html(t"""<li class="{_kind(line)}">
  <p>{_deed(line)} {html(link)}<span class="muted">{times.when(entry.at)}</span></p>{why}
</li>""")


def in_record(line: Line) -> SafeString:
    entry, sealed = line.entry, gettext("not yet sealed")
    if hasattr(entry, "seal"):
        sealed = gettext("seal {position}").format(position=entry.seal.position)
    return html(t"""<li class="{_kind(line)}">
  <p>{_deed(line)} <span class="muted">{times.in_full(entry.at)}</span></p>{_why(line)}
  <p class="small muted">{gettext("Entry {id}").format(id=entry.pk)} · {sealed} · \
<code>{entry.digest()}</code></p>
</li>""")


def in_table(line: Line) -> SafeString:
    entry, actor, about = line.entry, line.actor, t""
    who = t"<strong>{actor}</strong>" if actor else t'<span class="muted">Watchdesk</span>'
    if entry.proposal_id:
        name = gettext("Proposal {id}").format(id=entry.proposal_id)
        about += t'<a href="/approvals/{entry.proposal_id}/">{name}</a><br>'
    if entry.case_id:
        name = gettext("Case {id}").format(id=entry.case_id)
        about += t'<a href="/cases/{entry.case_id}/">{name}</a>'
    return html(t"""<tr>
  <td class="tight muted">{times.exactly(entry.at)}</td>
  <td class="tight">{html(who)}</td>
  <td>{capfirst(line.sentence)}{_why(line)}</td>
  <td class="tight">{html(about)}</td>
  <td class="number muted">{entry.pk}</td>
</tr>""")


def _kind(line: Line) -> str:
    return "person" if line.actor else "machine"


def _deed(line: Line) -> SafeString:
    return html(t"<strong>{line.actor or 'Watchdesk'}</strong> {line.sentence}")


def _why(line: Line, style: str = "why") -> str:
    return line.why and html(t'<p class="{style}">{line.why}</p>')

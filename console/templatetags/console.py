import json
from collections.abc import Sequence
from datetime import datetime

from django import template
from django.utils import formats
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.timezone import get_current_timezone_name
from django.utils.translation import gettext

from accounts import doors
from agents.runbooks import reading
from approvals.arguments import shown
from common import text as texts
from console import deeds, entry_rows, rows, times, words
from console.charts import Part

register = template.Library()
register.filter("shown", shown)
register.filter("word", words.word)
register.filter("translated", words.translated)
register.filter("span", times.span)
register.filter("when", times.when)
register.filter("exactly", times.exactly)
register.filter("in_full", times.in_full)
register.filter("as_shown", deeds.as_shown)
register.filter("outcome", rows.outcome)
register.simple_tag(rows.line)
register.simple_tag(rows.offer)
register.simple_tag(rows.member, name="member_row")
register.simple_tag(rows.proposal, name="proposal_row")
register.simple_tag(rows.drawn, name="row")
register.simple_tag(rows.listed, name="rows")
register.simple_tag(rows.on_a_case, name="proposals_on_a_case")
register.simple_tag(entry_rows.in_timeline, name="timeline_row")
register.simple_tag(entry_rows.in_record, name="record_row")
register.simple_tag(entry_rows.in_table, name="trail_row")
register.filter("with_worst", rows.with_worst)
register.filter("worst_member", rows.worst_member)
register.filter("can_confirm", doors.can_confirm)
register.filter("ready_to_type", doors.ready_to_type)
register.filter("way_back", doors.way_back)


@register.simple_tag
def zone() -> str:
    return get_current_timezone_name()


@register.filter
def percent(share: float) -> str:
    """Never rounds a little down to nothing, or nearly all up to all."""
    if 0 < share < 0.001:
        return gettext("under 0.1%")
    places = 1 if 0 < share < 0.1 or 0.99 < share < 1 else 0
    return f"{formats.number_format(f'{100 * share:.{places}f}')}%"


@register.filter
def shorten(value: object, limit: int) -> str:
    """Django's `truncatechars` looks at each character, even of a text that fits."""
    return texts.shorten(str(value), limit)


@register.filter
def pretty(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, indent=2, ensure_ascii=False)


@register.filter
def from_json(text: str) -> object:
    return json.loads(text)


@register.filter
def passage(text: str, file_name: str) -> SafeString:
    """A runbook's words. Markdown may format them, and never add HTML or load an image."""
    if not reading.is_markdown(file_name):
        return format_html('<p class="description">{}</p>', text)
    from markdown_it import MarkdownIt

    return SafeString(MarkdownIt("js-default").disable("image").render(text))


@register.filter
def left(deadline: datetime) -> SafeString:
    return times.marked(deadline, times.left(deadline))


@register.filter
def of_largest(part: Part, parts: Sequence[Part]) -> str:
    return f"{100 * part.value / (max(each.value for each in parts) or 1):.1f}%"

"""HTML that is written in Python, because a page has hundreds of it."""

from collections.abc import Iterable
from html import escape
from string.templatelib import Template

from django.utils.safestring import SafeString


def html(template: Template) -> SafeString:
    """Escapes each value that is not HTML, faster than `format_html`. It reads no format specs."""
    parts = [template.strings[0]]
    for value, following in zip(map(str, template.values), template.strings[1:], strict=True):
        parts += value if isinstance(value, SafeString) else escape(value), following
    return SafeString("".join(parts))


def joined(templates: Iterable[Template]) -> SafeString:
    return SafeString("\n".join(map(html, templates)))

"""Puts arguments in their places. None can leave its place, whatever it holds."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote

from approvals.arguments import shown
from common.errors import Invalid

PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
ONE_ADDRESS = re.compile(r"[\w.+'-]+@[a-z0-9-]+(\.[a-z0-9-]+)*", re.ASCII | re.IGNORECASE)
Arguments = Mapping[str, Any]


def names_in(template: object) -> Iterator[str]:
    if isinstance(template, str):
        yield from PLACEHOLDER.findall(template)
    elif isinstance(template, dict | list):
        for part in template.values() if isinstance(template, dict) else template:
            yield from names_in(part)


def sentence(template: str, values: Arguments, *, missing: str = "(not given)") -> str:
    return PLACEHOLDER.sub(lambda match: shown(values.get(match[1], missing)), template)


def url(template: str, arguments: Arguments) -> str:
    def segment(name: str, text: str) -> str:
        # A server would read these as a step within the path, however they are encoded.
        if re.search(r"^$|(^|[/\\])\.\.?($|[/\\])", text):
            raise Invalid(f"arguments.{name}: it goes in a URL, so it cannot be empty, . or ..")
        return quote(text, safe="", errors="surrogatepass")

    return _fill(template, arguments, segment)


def header(template: str, arguments: Arguments) -> str:
    def value(name: str, text: str) -> str:
        if not (text and text.isascii() and text.isprintable() and text == text.strip()):
            raise Invalid(f"arguments.{name}: it goes in a header, so it must be plain ASCII.")
        return text

    return _fill(template, arguments, value)


def address(template: str, arguments: Arguments) -> str:
    filled = _fill(template, arguments, lambda _, text: text)
    if not ONE_ADDRESS.fullmatch(filled):
        where = ".".join(["arguments", *list(names_in(template))[:1]])
        raise Invalid(f"{where}: {shown(filled)} is not one e-mail address.")
    return filled


def document(template: object, arguments: Arguments) -> object:
    """A string that is only a placeholder becomes the argument itself, with its type."""
    if isinstance(template, dict):
        return {name: document(part, arguments) for name, part in template.items()}
    if isinstance(template, list):
        return [document(part, arguments) for part in template]
    if not isinstance(template, str):
        return template
    if whole := PLACEHOLDER.fullmatch(template):
        return arguments[whole[1]]
    return _fill(template, arguments, lambda _, text: text)


def _fill(template: str, arguments: Arguments, escape: Callable[[str, str], str]) -> str:
    def replacement(match: re.Match[str]) -> str:
        value = arguments[match[1]]
        return escape(match[1], value if isinstance(value, str) else json.dumps(value))

    return PLACEHOLDER.sub(replacement, template)

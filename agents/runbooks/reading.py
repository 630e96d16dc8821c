"""Splits a document into passages that each have a heading."""

import io
import logging
import re
from collections.abc import Iterator
from pathlib import PurePath
from typing import NamedTuple

from common.errors import Invalid
from common.text import shorten, storable

MARKDOWN = (".md", ".markdown")
SUFFIXES = (*MARKDOWN, ".txt", ".pdf")
SIZE_LIMIT = 10 * 1024 * 1024
TEXT_LIMIT, PAGE_LIMIT = 2_000_000, 1_000
# Long enough for a whole procedure, and short enough for three to fit in one tool result.
PASSAGE_SIZE = 2_500
FRONT_MATTER = re.compile(r"\A--- *\n.{0,5000}?\n--- *\n", re.DOTALL)


class Section(NamedTuple):
    heading: str
    text: str


def require_readable(name: str, size: int) -> None:
    if PurePath(name).suffix.lower() not in SUFFIXES:
        raise Invalid(f"{name} is not Markdown, text or PDF ({', '.join(SUFFIXES)}).")
    if size > SIZE_LIMIT:
        raise Invalid(f"{name} is larger than {SIZE_LIMIT // 2**20} MB.")


def is_markdown(name: str) -> bool:
    return name.lower().endswith(MARKDOWN)


def read(name: str, content: bytes) -> tuple[str, list[Section]]:
    """Its title and passages. Raises `Invalid`, naming the cause."""
    title = re.sub(r"[-_]+", " ", PurePath(name).stem)
    if name.lower().endswith(".pdf"):
        sections = list(_pages(content))
    elif is_markdown(name):
        sections = list(_sections(FRONT_MATTER.sub("", _text(content))))
        title = next((each.heading for each in sections if each.heading), title)
    else:
        sections = [Section("", _text(content))]
    passages = [
        Section(shorten(storable(each.heading), 300), storable(text))
        for each in sections
        for text in _pieces(each.text)
    ]
    if not passages:
        raise Invalid("It has no text. It may be empty, over 10 MB, or a scan that needs OCR.")
    return shorten(storable(title), 200), passages


def _text(content: bytes) -> str:
    try:
        text = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeError as error:
        raise Invalid("It is not UTF-8 text. Save it as UTF-8.") from error
    if len(text) > TEXT_LIMIT:
        raise Invalid(f"It has over {TEXT_LIMIT:,} characters. Split it.")
    # Wikis and word processors leave these, and "##" before one is no heading.
    return text.replace("\N{NO-BREAK SPACE}", " ")


def _pages(content: bytes) -> Iterator[Section]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    length = 0
    try:
        for number, page in enumerate(PdfReader(io.BytesIO(content)).pages, start=1):
            length += len(text := page.extract_text())
            if number > PAGE_LIMIT or length > TEXT_LIMIT:
                raise Invalid(f"It has over {PAGE_LIMIT:,} pages or {TEXT_LIMIT:,} characters.")
            yield Section(f"Page {number}", text)
    except Invalid:
        raise
    # A damaged file can make the reader raise almost anything.
    except Exception as error:
        raise Invalid(f"It is damaged, or locked with a password ({error}).") from error


def _sections(text: str) -> Iterator[Section]:
    from markdown_it import MarkdownIt

    lines, tokens = text.split("\n"), MarkdownIt().parse(text)
    above: dict[str, str] = {}
    start = 0
    for place, token in enumerate(tokens):
        if token.type == "heading_open" and token.map and not token.level:
            yield Section(" › ".join(above.values()), "\n".join(lines[start : token.map[0]]))
            above = {tag: words for tag, words in above.items() if tag < token.tag}
            above[token.tag], start = tokens[place + 1].content, token.map[1]
    yield Section(" › ".join(above.values()), "\n".join(lines[start:]))


def _pieces(text: str) -> Iterator[str]:
    """Cut between paragraphs where it can, and else between lines or words."""
    at = 0
    while at < len(text):
        end = at + PASSAGE_SIZE
        if end < len(text):
            cuts = (text.rfind(gap, at + PASSAGE_SIZE // 3, end) for gap in ("\n\n", "\n", " "))
            end = next((cut for cut in cuts if cut > 0), end)
        if text[at:end].strip():
            yield text[at:end].strip("\n")
        at = end

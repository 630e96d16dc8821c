"""Reads JSON and JSON Lines, holding one record at a time."""

import json
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, count
from typing import IO

from common.nesting import TooDeep
from triage.formats import json_text
from triage.intake.items import FENCE, RECORD_LIMIT, BadRecord, Parsed, Unreadable

# An object that wraps a list of records is held whole, at several times its size.
OBJECT_LIMIT = 3 * RECORD_LIMIT
CHUNK = 2**20
# A token that the end of a chunk has cut in two is shorter than this, unless it is a string.
MARGIN = 200
GAP = re.compile(rf"(?:\s+|{FENCE}\w*)*+")


def read(first: str, number: int, rest: IO[str]) -> Iterator[Parsed | BadRecord]:
    """`first` is line `number`, or the start of it, and `rest` is what follows."""
    lines, ahead = iter(partial(rest.readline, RECORD_LIMIT), ""), [first]
    if first.endswith("\n"):
        for line in lines:
            ahead.append(line)
            if line.strip():
                break
    is_lines = (
        len(ahead) > 1
        and ahead[-1].strip()
        and (first[0] == ahead[-1][0] == "{" or json_text.decode_or(first) is not None)
    )
    if not is_lines:
        return _values(_Stream("".join(ahead), number, rest))
    return chain.from_iterable(
        json_line(line, f"line {at}") for at, line in enumerate(chain(ahead, lines), number)
    )


def json_line(line: str, place: str) -> list[Parsed | BadRecord]:
    if not line.strip() or line.startswith(FENCE):
        return []
    try:
        # Files that were joined end to end each bring their byte-order mark.
        value = json_text.decode(line.removeprefix("\ufeff"))
    except ValueError as error:
        return [BadRecord(place, f"not valid JSON ({getattr(error, 'msg', error)})", line.strip())]
    return [Parsed(place, item) for item in (value if isinstance(value, list) else [value])]


def _values(stream: _Stream) -> Iterator[Parsed | BadRecord]:
    """Documents one after another, as `jq` prints them. An array gives its items."""
    places = (f"record {number}" for number in count(1))
    while stream.peek():
        if not stream.take("["):
            yield stream.value(next(places))
        elif not stream.take("]"):
            yield stream.value(next(places))
            while stream.take(","):
                yield stream.value(next(places))
            if not stream.take("]"):
                raise stream.broken("Expecting ',' or ']'", stream.at)


class _Stream:
    """Feeds the lenient decoder. Streaming parsers refuse a whole file for one odd number."""

    def __init__(self, start: str, line: int, rest: IO[str]) -> None:
        self.text, self.at, self.line, self.rest = start, 0, line, rest

    def peek(self) -> str:
        while True:
            self.at = GAP.match(self.text, self.at).end()  # type: ignore[union-attr]
            if self.at < len(self.text) or not self._read_on():
                return self.text[self.at : self.at + 1]

    def take(self, sign: str) -> bool:
        found = self.peek() == sign
        self.at += found
        return found

    def value(self, place: str) -> Parsed | BadRecord:
        self.peek()
        while True:
            try:
                value, end = json_text.decode_at(self.text, self.at)
            except TooDeep as error:
                raise self.broken(str(error), self.at) from error
            except json.JSONDecodeError as error:
                is_cut = error.pos > len(self.text) - MARGIN or error.msg.startswith("Unterminated")
                if not (is_cut and self._read_on()):
                    raise self.broken(error.msg.removesuffix(" at"), error.pos) from error
            else:
                if isinstance(value, dict) or end < len(self.text) - MARGIN or not self._read_on():
                    break
        text, self.at = self.text[self.at : end], end
        if json_text.is_too_deep(value, text):
            return BadRecord(place, str(TooDeep()), text)
        return Parsed(place, value)

    def broken(self, cause: str, at: int) -> Unreadable:
        line = self.line + self.text.count("\n", 0, at)
        return Unreadable(f"It is not valid JSON: {cause}, on line {line}.")

    def _read_on(self) -> bool:
        held = len(self.text) - self.at
        if held > OBJECT_LIMIT:
            raise Unreadable(
                f"One JSON object is over {OBJECT_LIMIT // 2**20} MB. "
                "Save the records inside it as an array, or as JSON Lines."
            )
        if more := self.rest.read(max(CHUNK, min(held, RECORD_LIMIT))):
            self.line += self.text.count("\n", 0, self.at)
            self.text, self.at = self.text[self.at :] + more, 0
        return bool(more)

"""Describes each field of a sample: its types, nulls, distinct values and range."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from ipaddress import ip_address
from statistics import mean

from common.text import shorten, storable
from triage.formats import credentials, json_text
from triage.intake.times import AmbiguousDate, read_time

# These bound what a wide or deep sample can cost. An alert's own fields lie well within them.
MOST_FIELDS, DEEPEST, MOST_ITEMS, MOST_VALUES = 1_000, 7, 50, 200
# A number outside these years is a count or an id, though it could be read as a time.
EPOCH_YEARS = range(2001, 2060)
WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
NUMBER = re.compile(r"-?\d+(\.\d+)?", re.ASCII)
CODE = re.compile(r"(?=.*\d)[0-9a-fA-F-]{12,}|arn:\S+|[\w+/=]{40,}")
IN_LIST = "[]"


@dataclass
class Field:
    # Names, with IN_LIST after that of a list.
    steps: tuple[str, ...]
    # As a mapping would write it.
    path: str
    values: list[object] = field(default_factory=list)
    nulls: int = 0
    # The numbers of the records that have a value for it.
    present: set[int] = field(default_factory=set)

    @cached_property
    def names(self) -> list[list[str]]:
        """The words of each name on the way to it."""
        parts = [part for step in self.steps if step != IN_LIST for part in step.split(".")]
        return [[word.lower() for word in WORDS.findall(part)] for part in parts]

    @cached_property
    def distinct(self) -> list[str]:
        return list(dict.fromkeys(shorten(storable(str(v)).strip(), 150) for v in self.values))

    @cached_property
    def types(self) -> Counter[str]:
        return Counter(map(_type_of, self.values))

    @property
    def type(self) -> str:
        return self.types.most_common(1)[0][0] if self.values else "empty"

    @cached_property
    def numbers(self) -> list[float]:
        return [float(each) for each in self.distinct if NUMBER.fullmatch(each)]

    @cached_property
    def length(self) -> float:
        return mean(len(str(value)) for value in self.values) if self.values else 0

    @property
    def range(self) -> str:
        if self.type == "number" and self.numbers:
            return f"{min(self.numbers):g} to {max(self.numbers):g}"
        if self.type == "time":
            times = []
            for each in self.distinct:
                with suppress(ValueError):
                    times.append(read_time(each))
            return f"{min(times):%Y-%m-%d} to {max(times):%Y-%m-%d}" if times else ""
        sizes = [len(str(value)) for value in self.values]
        return f"{min(sizes)} to {max(sizes)} characters" if sizes else ""


@dataclass(frozen=True)
class Profile:
    records: int
    fields: list[Field]


def profile(records: Sequence[object]) -> Profile:
    fields: dict[tuple[str, ...], Field] = {}
    for number, record in enumerate(records):
        for steps, path, value in _leaves(record, (), ""):
            if steps not in fields and len(fields) >= MOST_FIELDS:
                continue
            found = fields.setdefault(steps, Field(steps, path))
            if value in (None, "", credentials.REMOVED):
                found.nulls += 1
                continue
            found.present.add(number)
            if len(found.values) < MOST_VALUES:
                found.values.append(value)
    return Profile(len(records), list(fields.values()))


def spelled(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII) else json.dumps(name)


def _leaves(
    value: object, steps: tuple[str, ...], path: str
) -> Iterator[tuple[tuple[str, ...], str, object]]:
    if len(steps) > DEEPEST or len(path) > 200:
        return
    is_embedded = isinstance(value, str) and value.startswith('{"') and IN_LIST not in steps
    if is_embedded and isinstance(inner := json_text.decode_or(value), dict):
        value, path = inner, f"from_json({path})"
    if isinstance(value, dict):
        for name, each in value.items():
            if name not in ("", IN_LIST):
                yield from _leaves(each, (*steps, name), f"{path}.{spelled(name)}".lstrip("."))
    elif isinstance(value, list):
        for each in value[:MOST_ITEMS]:
            yield from _leaves(each, (*steps, IN_LIST), path + IN_LIST)
    else:
        yield steps, path, value


def _type_of(value: object) -> str:
    text = str(value).strip()
    if isinstance(value, bool) or text.lower() in ("true", "false"):
        return "flag"
    if text.startswith(("http://", "https://")):
        return "link"
    if len(text) > 60:
        return "text" if " " in text else "code"
    with suppress(ValueError):
        ip_address(text)
        return "address"
    is_number = NUMBER.fullmatch(text)
    if sum(map(str.isdigit, text)) >= 5:
        try:
            if read_time(text).year in EPOCH_YEARS or not is_number:
                return "time"
        except AmbiguousDate:
            return "time"
        except ValueError:
            pass
    return "number" if is_number else "code" if CODE.fullmatch(text) else "text"

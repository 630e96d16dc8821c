"""Makes a format of a mapping."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from triage.formats.base import Fields, Format, Irrelevant, NotAnAlert, Record
from triage.formats.expressions import Expression, is_given
from triage.formats.language import Lookup, MappingSpec

# Reads one value of a record, and adds to a list of oddities.
Getter = Callable[[Record, list[str]], Any]


def format_of(spec: MappingSpec) -> Format:
    records, skip = _getter("records", spec.records), _getter("skip", spec.skip)
    entities = [(kind, _getter(kind, path)) for e in spec.entities for kind, path in e.items()]
    getters = {
        **{
            key: _getter(key, getattr(spec, key))
            for key in ("title", "time", "link", "description")
        },
        **{key: _translating(key, getattr(spec, key)) for key in ("severity", "state")},
        **{key: _joining(key, getattr(spec, key)) for key in ("id", "series")},
    }

    def unwrap(document: Record) -> Iterable[object]:
        found = records(document, [])
        if isinstance(found, list):
            return found
        return [found if found and isinstance(found, dict) else document]

    def read(record: Record) -> Fields:
        odd: list[str] = []
        if is_given(skip(record, odd)):
            raise Irrelevant
        fields = Fields(
            **{key: get(record, odd) for key, get in getters.items()},
            entities=[
                (kind, found) for kind, get in entities if (found := get(record, odd)) is not None
            ],
            oddities=odd,
        )
        named = any(any(e) if isinstance(e, list) else e for _, e in fields.entities)
        if not (is_given(fields.title) or fields.time or fields.id or named):
            raise NotAnAlert("it has no title, time, id or entity where this format has them")
        return fields

    return Format(
        read,
        unwrap,
        header=Expression(spec.title).names,
        order=spec.dates,
        repeats_while_firing=spec.repeats_while_firing,
        secrets=frozenset(name.lower() for name in spec.secrets),
        setup=spec.setup or "",
    )


def _getter(key: str, path: str | None) -> Getter:
    if path is None:
        return lambda *_: None
    expression = Expression(path)

    def get(record: Record, odd: list[str]) -> Any:
        try:
            return expression(record)
        except ValueError, TypeError, ArithmeticError:
            odd.append(f"its {key} is not of the type that the mapping expects")
            return None

    return get


def _joining(key: str, paths: list[str]) -> Getter:
    getters = [_getter(key, path) for path in paths]

    def get(record: Record, odd: list[str]) -> Any:
        parts = [each(record, odd) for each in getters]
        if not any(map(is_given, parts)):
            return None
        return parts if len(parts) > 1 else parts[0]

    return get


def _translating(key: str, lookup: Lookup[Any] | None) -> Getter:
    if lookup is None:
        return _getter(key, None)
    field, bands = _getter(key, lookup.field), sorted(lookup.at_least.items(), reverse=True)

    def get(record: Record, odd: list[str]) -> Any:
        value = field(record, odd)
        if word := lookup.values.get(str(value).strip().lower()):
            return word
        if bands:
            with suppress(ValueError, StopIteration):
                number = float(str(value).replace(",", "."))
                return next(word for least, word in bands if number >= least)
        return lookup.otherwise or value

    return get

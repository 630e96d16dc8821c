"""How each kind of sender words its alerts. A format is loaded when it is first needed."""

from dataclasses import replace
from functools import cache, lru_cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

from common.errors import Invalid
from triage.formats.base import Format

ENTRY_POINTS = "watchdesk.formats"
# Each file there is one format: a mapping in YAML, or a module with a `FORMAT`.
BUILT_IN = {
    path.stem: path
    for path in sorted((Path(__file__).parent / "senders").glob("[a-z]*"))
    if path.suffix in (".py", ".yaml")
}


@cache
def format_names() -> tuple[str, ...]:
    """As when first asked, since looking reads a file of every installed package."""
    return tuple(sorted({*BUILT_IN, *entry_points(group=ENTRY_POINTS).names}))


def is_format(name: str) -> bool:
    """It also knows one that was installed while this process ran."""
    is_known = name in BUILT_IN or name in format_names()
    return is_known or bool(entry_points(group=ENTRY_POINTS, name=name))


@cache
def format_named(name: str) -> Format:
    if path := BUILT_IN.get(name):
        if path.suffix == ".yaml":
            return _compiled(path.read_text(encoding="utf-8"))
        found = import_module(f"{__name__}.senders.{name}").FORMAT
    elif points := entry_points(group=ENTRY_POINTS, name=name):
        found = points[name].load()
    else:
        raise Invalid(f"There is no format {name!r}. The formats are: {', '.join(format_names())}.")
    if not isinstance(found, Format):
        raise Invalid(f"The package that adds the format {name!r} gives no Format.")
    return found


@lru_cache(maxsize=1_000)
def format_with(name: str, mapping: str) -> Format:
    """A mapping takes over the reading of records. How the sender talks stays as it is."""
    base = format_named(name)
    if not mapping:
        return base
    own = _compiled(mapping)
    return replace(
        own,
        from_http=base.from_http,
        secrets=own.secrets | base.secrets,
        repeats_while_firing=own.repeats_while_firing or base.repeats_while_firing,
        setup=own.setup or base.setup,
    )


def _compiled(text: str) -> Format:
    from triage.formats import language, mapped

    return mapped.format_of(language.parse(text))

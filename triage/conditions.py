"""Conditions in CEL: a rule's, over one alert, and those of policies, triggers and tools."""

import re
import sys
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from types import ModuleType
from typing import Any

from pydantic import AfterValidator

from common.errors import Invalid
from triage.assets import AssetFact
from triage.vocabulary import Criticality, Entity, Severity

LENGTH_LIMIT = 4_000
FUNCTIONS = frozenset(
    (
        "bool bytes contains double duration endsWith getDate getDayOfMonth getDayOfWeek "
        "getDayOfYear getFullYear getHours getMinutes getMonth getSeconds int lowerAscii matches "
        "size startsWith string timestamp uint"
    ).split()
)
BOUND_BY_MACRO = re.compile(r"\.(?:all|exists|exists_one|filter|map)\(\s*(\w+)")
SEVERITIES, CRITICALITIES = dict(Severity.choices), dict(Criticality.choices)
ASSET_FIELD = re.compile(r"(?<![\w.\"'])asset\.(\w+)")


class ConditionError(Exception):
    """The condition could not be evaluated for this alert."""


def asset_values(asset: AssetFact) -> dict[str, Any]:
    return {
        "name": asset.name,
        "owner": asset.owner,
        "criticality": CRITICALITIES[asset.criticality],
        "listed": asset.listed,
    }


def variables(
    *,
    title: str,
    severity: int,
    source: str,
    entities: Sequence[Entity],
    asset: AssetFact,
    description: str = "",
    time: datetime | None = None,
    fields: Mapping[str, Any] | None = None,
    lookups: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """All that a condition can name. docs/rules.md describes each."""
    first = dict(entities[::-1])
    return {
        "title": title,
        "description": description,
        "severity": SEVERITIES[severity],
        "source": source,
        "time": time,
        "host": first.get("host", ""),
        "ip": first.get("ip", ""),
        "user": first.get("user", ""),
        "entities": [entity.value for entity in entities],
        "asset": asset_values(asset),
        "fields": fields or {},
        "lookups": lookups or {},
    }


EXAMPLE = variables(
    title="",
    severity=Severity.MEDIUM,
    source="",
    entities=[],
    asset=AssetFact(""),
    time=datetime(2000, 1, 1, tzinfo=UTC),
)


class Condition:
    def __init__(self, text: str) -> None:
        # Most processes evaluate no condition, and none needs the package's own command line,
        # which it would import for 150 ms.
        sys.modules.setdefault("cel.cli", ModuleType("cel.cli"))
        import cel
        from cel.stdlib import lower_ascii

        self._program = cel.compile(text)
        self.names = frozenset(self._program.variables()) - set(BOUND_BY_MACRO.findall(text))
        self.functions = {name for name in self._program.functions() if name[0].isalpha()}
        self._read = frozenset(self._program.variables())
        self._extra: dict[str, Any] = (
            {"lowerAscii": lower_ascii} if "lowerAscii" in self.functions else {}
        )

    def reads(self, name: str) -> bool:
        return name in self._read

    def value(self, values: Mapping[str, Any]) -> object:
        given = self._extra.copy()
        for name in self._read:
            if name in values:
                given[name] = values[name]
        try:
            return self._program.execute(given)
        except KeyError as error:
            raise ConditionError(f"there is no field {error}") from error
        except Exception as error:
            raise ConditionError(str(error).split(". ")[0]) from error

    def holds(self, values: Mapping[str, Any]) -> bool:
        if not isinstance(result := self.value(values), bool):
            raise ConditionError(f"it gives {result!r}, not true or false")
        return result

    def is_ruled_out(self, known: Mapping[str, Any]) -> bool:
        """By some variables alone. CEL does without one only where it could change nothing."""
        try:
            return self.value(known) is False
        except ConditionError:
            return False


compiled = lru_cache(maxsize=2_000)(Condition)


def check(text: str, example: Mapping[str, Any] = EXAMPLE) -> None:
    """Refuse a condition that could never be evaluated. CEL itself finds out only when it runs."""
    if len(text) > LENGTH_LIMIT:
        raise Invalid(f"a condition may have {LENGTH_LIMIT:,} characters")
    try:
        condition = compiled(text)
    except ValueError as error:
        cause = str(error).partition("ERROR: <input>:")[2].partition(" expecting")[0]
        raise Invalid(
            f"this is not valid CEL: {cause.splitlines()[0] if cause else error}"
        ) from error
    for kind, used, known in (
        ("variable", condition.names, example),
        ("function", condition.functions, FUNCTIONS),
        ("asset field", ASSET_FIELD.findall(text), example.get("asset", ())),
    ):
        if unknown := sorted(set(used) - set(known)):
            raise Invalid(
                f"there is no {kind} {unknown[0]!r}; there are {', '.join(sorted(known))}"
            )
    try:
        condition.holds(example)
    except ConditionError as error:
        # What a real alert would fill in cannot be judged on a blank one.
        depends_on_alert = any(example[name] == {} for name in condition.names) or "[" in text
        if not depends_on_alert and not condition.functions & {
            "int",
            "uint",
            "double",
            "timestamp",
        }:
            raise Invalid(f"it cannot be evaluated: {error}") from error


def valid(example: Mapping[str, Any] = EXAMPLE) -> AfterValidator:
    """For a condition in the config file."""

    def checked(text: str) -> str:
        try:
            check(text, example)
        except Invalid as refusal:
            raise ValueError(str(refusal)) from refusal
        return text

    return AfterValidator(checked)

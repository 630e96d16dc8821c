"""Checks an action's arguments, and words what they would do."""

import json
import unicodedata
from typing import Any

from common import nesting
from common.errors import Invalid
from common.text import canonical, shorten

SIZE_LIMIT = 100_000
# Controls, direction overrides and the like, with which a value could pass for another.
INVISIBLE = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}


def check_schema(schema: dict[str, Any]) -> None:
    """Raises ValueError unless `schema` is a JSON Schema for an object."""
    from jsonschema import Draft202012Validator, SchemaError

    try:
        canonical(schema)
        Draft202012Validator.check_schema(schema)
    except TypeError as error:
        raise ValueError(f"arguments must hold only JSON values; quote dates ({error})") from error
    except SchemaError as error:
        raise ValueError(f"arguments is not a valid JSON Schema: {error.message}") from error
    if schema.get("type", "object") != "object":
        raise ValueError("arguments must describe an object")


def validated(schema: dict[str, Any], arguments: dict[str, Any]) -> str:
    """The arguments as canonical JSON: the text that is stored, signed for and sent."""
    # An argument that the schema does not declare is one that the effect cannot mention.
    if "properties" in schema:
        schema = {"unevaluatedProperties": False} | schema
    try:
        if nesting.is_too_deep(arguments):
            raise nesting.TooDeep
        text = canonical(arguments)
        if len(text) > SIZE_LIMIT:
            raise Invalid(f"arguments: at most {SIZE_LIMIT:,} characters of JSON.")
        fault = fault_in(schema, arguments, "arguments")
    except (ValueError, ArithmeticError, RecursionError) as problem:
        raise Invalid("arguments: a number is out of range, or they nest too deep.") from problem
    if fault:
        raise Invalid(fault)
    return text


def fault_in(schema: dict[str, Any], value: Any, name: str = "it") -> str:
    """The main way in which `value` does not fit `schema`, if there is any."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match
    from referencing import Registry
    from referencing.exceptions import Unresolvable

    # With an empty registry, a `$ref` to a URL is an error and not a request.
    validator = Draft202012Validator(
        schema, registry=Registry(), format_checker=Draft202012Validator.FORMAT_CHECKER
    )
    try:
        error = best_match(validator.iter_errors(value))
    except Unresolvable as problem:
        return f"The schema points to {problem.ref}, outside itself."
    if error is None:
        return ""
    where = ".".join([name, *map(str, error.absolute_path)])
    return f"{shown(where)}: {shorten(error.message, 300)}."


def shown(value: object) -> str:
    """A value as an approver should read it: whole, with nothing invisible."""
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return "".join(
        char.encode("unicode_escape").decode() if unicodedata.category(char) in INVISIBLE else char
        for char in text or '""'
    )

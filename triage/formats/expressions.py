"""JMESPath, in which mappings pick values out of records."""

import math
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import ip_address
from typing import Any

import jmespath
from jmespath import functions, visitor
from jmespath.exceptions import JMESPathError

from triage.formats import json_text

# Lists within lists multiply, so a short expression could otherwise fill the memory.
MOST_COPIES = 1_000
# So do texts, when what is made is quoted or joined again. No record is longer than this.
LONGEST_TEXT = 10 * 2**20


class Functions(functions.Functions):
    @functions.signature({"types": []})
    def _func_from_json(self, text: object) -> Any:
        return json_text.decode_or(text)

    @functions.signature({"types": ["array"]})
    def _func_private_first(self, addresses: list[Any]) -> list[Any]:
        return sorted(addresses, key=lambda address: not _is_private(address))


class Interpreter(visitor.TreeInterpreter):
    def visit_function_expression(self, node: Any, value: Any) -> Any:
        made = super().visit_function_expression(node, value)
        if isinstance(made, str) and len(made) > LONGEST_TEXT:
            raise ValueError("the text is too long")
        return made

    def visit_field(self, node: Any, value: Any) -> Any:
        """Exports change the case of names, and flatten `rule.level` into one."""
        if not isinstance(value, dict):
            return None
        if (name := node["value"]) in value:
            return value[name]
        name, inner = name.lower(), {}
        for key in value:
            if key.lower().startswith(name):
                rest = key[len(name) :]
                if not rest:
                    return value[key]
                if rest[0] == ".":
                    inner[rest[1:]] = value[key]
        return inner or None


_interpreter = Interpreter(jmespath.Options(custom_functions=Functions()))


class Expression:
    def __init__(self, text: str) -> None:
        """Raises ValueError for what could never be evaluated."""
        try:
            self._tree: Any = jmespath.compile(text).parsed
            nodes = list(_walk(self._tree))
        except (JMESPathError, RecursionError) as error:
            cause = str(error).splitlines()[0].removesuffix(", for expression:").rstrip(":")
            raise ValueError(f"{text!r} is not JMESPath ({cause})") from error
        for node in nodes:
            if (
                node["type"] == "function_expression"
                and node["value"] not in Functions.FUNCTION_TABLE
            ):
                raise ValueError(f"there is no function {node['value']}()")
        lists = [node for node in nodes if node["type"].startswith("multi_select")]
        if math.prod(len(node["children"]) for node in lists) > MOST_COPIES:
            raise ValueError("it builds too many lists")
        self.names = frozenset(node["value"].lower() for node in nodes if node["type"] == "field")

    def __call__(self, record: object) -> Any:
        """Raises ValueError or TypeError where a function is given what it cannot take."""
        return _interpreter.visit(self._tree, record)


def is_given(value: object) -> bool:
    """As in JMESPath, where 0 is true."""
    return bool(value) or (value == 0 and value is not False)


def _walk(node: Any) -> Iterator[Any]:
    yield node
    for child in node["children"]:
        if isinstance(child, dict):
            yield from _walk(child)


def _is_private(address: object) -> bool:
    with suppress(ValueError):
        return ip_address(str(address)).is_private
    return False

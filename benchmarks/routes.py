"""Which of the product's addresses the sweep has left out."""

import json
from collections.abc import Iterable, Iterator

from django.urls import URLPattern, URLResolver, get_resolver, resolve

from benchmarks.harness import Desk


def unasked(desk: Desk) -> list[str]:
    code = f"from benchmarks import routes\nroutes.print_all_but({sorted(desk.asked)!r})"
    return list(json.loads(desk.run("shell", "--no-imports", "-c", code)))


def print_all_but(paths: Iterable[str]) -> None:
    """It runs in the desk's shell."""
    asked = {resolve(path).route for path in paths}
    print(json.dumps(sorted(set(_routes(get_resolver().url_patterns, "")) - asked)))


def _routes(patterns: Iterable[URLPattern | URLResolver], prefix: str) -> Iterator[str]:
    for each in patterns:
        route = prefix + str(each.pattern)
        yield from _routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]

"""Reads the JSON body of a call, within limits. Alerts have a more lenient reader of their own."""

import json
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from common.errors import Invalid, Refusal, TooLarge
from triage.formats.json_text import NESTING_LIMIT, is_too_deep

# Once read, a value takes up to a hundred times its size. The largest valid call has half as many.
MOST_VALUES = 200_000
TOO_DEEP = f"A body may be nested {NESTING_LIMIT} deep."


class LimitedParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if sum(map(request.body.count, b"[{,")) > MOST_VALUES:
            raise TooLarge(f"A body may hold {MOST_VALUES:,} commas and opening brackets.")
        try:
            value = json.loads(request.body)
        except RecursionError:
            raise Invalid(TOO_DEEP) from None
        except ValueError as error:
            raise Refusal(f"The body is not valid JSON: {error}.") from error
        if is_too_deep(value, request.body.decode("latin-1")):
            raise Invalid(TOO_DEEP)
        return value

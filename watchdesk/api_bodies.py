"""Reads the JSON body of a call, within limits. Alerts have a more lenient reader of their own."""

from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from common import nesting
from common.errors import Invalid, Refusal, TooLarge

# Once read, a value takes up to a hundred times its size. The largest valid call has half as many.
MOST_VALUES = 200_000


class LimitedParser(Parser):
    def parse_body(self, request: HttpRequest) -> Any:
        if sum(map(request.body.count, b"[{,")) > MOST_VALUES:
            raise TooLarge(f"A body may hold {MOST_VALUES:,} commas and opening brackets.")
        try:
            return nesting.loads(request.body)
        except nesting.TooDeep:
            raise Invalid(f"A body may be nested {nesting.LIMIT} deep.") from None
        except ValueError as error:
            raise Refusal(f"The body is not valid JSON: {error}.") from error

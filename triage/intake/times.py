"""Reads a time however it is spelled. One with no zone is UTC, whatever the host's zone."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from enum import StrEnum

from dateutil import parser

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# Nine digits reach back to 1973. Fewer are a date such as 20260304, or a spreadsheet's serial.
EPOCH_NUMBER = re.compile(r"(\d{9,19})(?:[.,](\d+))?", re.ASCII)
NUMERIC_DATE = re.compile(r"(\d\d?)[./-](\d\d?)[./-]\d{2,4}\b", re.ASCII)
YEAR_FIRST = re.compile(r"\d{4}\D")
# "GMT+2" is two hours east to everyone but POSIX, whose reading dateutil follows.
NAMED_OFFSET = re.compile(r"\b(?:GMT|UTC)\s*(?=[+-]\d)")
# Hours east of UTC. Left out are names that several zones go by, such as CST, IST, PST and BST.
ZONES = {
    **{"WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "MSK": 3, "SAST": 2},
    **{"EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PDT": -7, "AKST": -9, "AKDT": -8, "HST": -10},
    **{"HKT": 8, "JST": 9, "KST": 9, "AWST": 8, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13},
}
# Outside these years a time is a placeholder or a slip, and arithmetic on it can overflow.
YEARS = range(1971, 3000)


class DateOrder(StrEnum):
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


class AmbiguousDate(ValueError):
    pass


def read_time(text: str, order: DateOrder | None = None) -> datetime:
    """Raises ValueError, or AmbiguousDate where only `order` could settle it."""
    try:
        moment = _parse(text, order)
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except ArithmeticError as error:
        raise ValueError("out of range") from error
    if moment.year not in YEARS:
        raise ValueError("out of range")
    return moment


def order_shown_by(texts: Iterable[str]) -> DateOrder | None:
    """One date such as 14/03/2026 settles its neighbours, unless another speaks against it."""
    shown = set()
    for match in filter(None, map(NUMERIC_DATE.match, texts)):
        first, second = int(match[1]), int(match[2])
        if (first > 12) != (second > 12):
            shown.add(DateOrder.DAY_FIRST if first > 12 else DateOrder.MONTH_FIRST)
    return shown.pop() if len(shown) == 1 else None


def _parse(text: str, order: DateOrder | None) -> datetime:
    if match := EPOCH_NUMBER.fullmatch(text):
        # Seconds have ten digits in our age; each three more are a thousandth of the unit.
        finer = max(0, len(match[1]) - 9) // 3 * 3
        seconds, fraction = match[1][: len(match[1]) - finer], match[1][len(match[1]) - finer :]
        microseconds = int((fraction + (match[2] or "") + "000000")[:6])
        return EPOCH + timedelta(seconds=int(seconds), microseconds=microseconds)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        if len(text) > 100:
            raise
    # Kibana and its forks export "Mar 14, 2026 @ 10:00:00.000".
    text = text.replace(" @ ", " ")
    day_first = order == DateOrder.DAY_FIRST and not YEAR_FIRST.match(text)
    moment = _spelled(text, day_first, datetime(2000, 1, 1, tzinfo=UTC))
    if moment != _spelled(text, day_first, datetime(2004, 3, 2, tzinfo=UTC)):
        raise ValueError("the date is incomplete")
    if order is None and not YEAR_FIRST.match(text) and moment != _spelled(text, True, moment):
        raise AmbiguousDate("the day could come first or second")
    return moment


def _spelled(text: str, day_first: bool, default: datetime) -> datetime:
    return parser.parse(
        NAMED_OFFSET.sub("", text), default=default, dayfirst=day_first, tzinfos=_zone
    )


def _zone(name: str | None, offset: int | None) -> int:
    if name and offset is None:
        if name not in ZONES:
            raise ValueError(f"the zone {name} is ambiguous")
        return ZONES[name] * 3600
    return offset or 0

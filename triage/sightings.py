"""Which cases were about an entity, newest first."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import orjson
from django.db import connection

from common import direct

_OF_A_SLOT = (
    "SELECT case_id FROM triage_sighting WHERE entity = {} AND queue_id = {} "
    "AND hour BETWEEN {} AND {} ORDER BY hour DESC, case_id DESC LIMIT {{limit:d}}"
)
_NEWEST = {
    "postgresql": "SELECT place - 1, case_id FROM jsonb_array_elements(%s::jsonb) "
    "WITH ORDINALITY slots(s, place), LATERAL ("
    + _OF_A_SLOT.format("s ->> 0", *(f"(s ->> {n})::int" for n in (1, 2, 3)))
    + ") newest",
    "sqlite": "SELECT s.key, c.value FROM json_each(%s) s, "
    "json_each((SELECT json_group_array(case_id) FROM ("
    + _OF_A_SLOT.format(*(f"json_extract(s.value, '$[{n}]')" for n in range(4)))
    + "))) c",
}


class Slot(NamedTuple):
    entity: str
    queue_id: int
    first_hour: int = 0
    last_hour: int = 2**31 - 1


def newest(slots: Iterable[Slot], limit: int) -> dict[Slot, list[int]]:
    """Each slot stops at `limit`, so an entity that is in every case costs no more than another."""
    wanted, seen = list(set(slots)), defaultdict(list)
    given = orjson.dumps(wanted, default=tuple).decode()
    for place, case_id in direct.rows(_NEWEST[connection.vendor].format(limit=limit), [given]):
        seen[wanted[place]].append(case_id)
    return seen


def cases_in(slots: Iterable[Slot], limit: int) -> set[int]:
    return {case_id for ids in newest(slots, limit).values() for case_id in ids}

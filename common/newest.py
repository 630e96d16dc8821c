"""The newest rows of some queues, for a cost that does not follow the size of any queue."""

from collections.abc import Collection
from itertools import chain
from typing import Any

from django.db.models import QuerySet

from common.prepared import replanned

# With more queues than this, a look at the end of the table is cheaper than a query for each.
FEW = 3
# How many times more rows than are wanted that look covers.
REACH = 10


def newest_ids(
    rows: QuerySet[Any], queue_ids: Collection[int], most: int, *, is_constant: bool = False
) -> list[int]:
    """An index that begins (queue, id) should cover `rows`, or SQLite may pass it over.

    Given several queues at once, a database sorts all that they hold, or walks through the rest.
    With `is_constant`, `rows` is the same object at each call, and its SQL is kept.
    """
    if len(queue_ids) > FEW:
        last = rows.model.objects.order_by("pk").values_list("pk", flat=True).last() or 0
        found = list(
            _falling(rows).filter(queue_id__in=queue_ids, pk__gt=last - REACH * most)[:most]
        )
        if len(found) == most or last <= REACH * most:
            return found
    of_queue = _kept if is_constant else _of_queue
    found = list(chain(*(of_queue(each, rows=rows, most=most) for each in queue_ids)))
    return sorted(found, reverse=True)[:most]


def _of_queue(queue_id: int, *, rows: QuerySet[Any], most: int) -> QuerySet[Any, int]:
    return _falling(rows).filter(queue_id=queue_id)[:most]


_kept = replanned(_of_queue)


def _falling(rows: QuerySet[Any]) -> QuerySet[Any, int]:
    return rows.order_by("-pk").values_list("pk", flat=True)

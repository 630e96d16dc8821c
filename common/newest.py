"""The newest rows of some queues, for a cost that does not follow the size of any queue."""

from collections.abc import Collection
from heapq import nlargest
from itertools import chain
from typing import Any

from django.db.models import QuerySet

# With more queues than this, a look at the end of the table is cheaper than a query for each.
FEW = 3
# How many times more rows than are wanted that look covers.
REACH = 10


def newest_ids(rows: QuerySet[Any], queue_ids: Collection[int], most: int) -> list[int]:
    """An index that begins (queue, id) should cover `rows`, or SQLite may pass it over.

    Given several queues at once, a database sorts all that they hold, or walks through the rest.
    """
    falling = rows.order_by("-pk").values_list("pk", flat=True)
    if len(queue_ids) > FEW:
        last = rows.model.objects.order_by("pk").values_list("pk", flat=True).last() or 0
        found = list(falling.filter(queue_id__in=queue_ids, pk__gt=last - REACH * most)[:most])
        if len(found) == most or last <= REACH * most:
            return found
    return nlargest(most, chain(*(falling.filter(queue_id=each)[:most] for each in queue_ids)))

from collections.abc import Collection
from datetime import datetime, timedelta

import pytest
from django.db.models import Count

from common import clock
from common.prepared import prepared
from triage.models import Case

pytestmark = pytest.mark.by_database
TITLES = ["50% of 'it' %s", "Disk \\ é", "Fan"]


def whole(ids: Collection[int], since: datetime):
    cases = Case.objects.filter(pk__among=ids, last_seen__gte=since)
    return cases.select_related("queue", "claimed_by").order_by("pk")


def titled(titles: Collection[str], but: str, *, limit: int):
    cases = Case.objects.filter(title__among=titles).exclude(title=but)
    return cases.order_by("pk").values_list("entities", "last_seen", "has_state")[:limit]


def counted(least: int):
    cases = Case.objects.filter(title__contains=TITLES[0][:11], alert_count__gte=least)
    return cases.values("title").annotate(Count("pk"))


def test_it_gives_what_the_query_itself_would_each_time_it_is_asked(desk):
    start, ids = desk.time.now, []
    for title in TITLES:
        ids.append(desk.alert(title).pk)
        desk.wait(minutes=1)

    def seen(row):
        return (row.title, row.last_seen, row.queue.name) if isinstance(row, Case) else row

    # PostgreSQL changes to a plan for any values after five.
    for build, values, shape, rows in 3 * [
        (whole, (ids, start), {}, 3),
        (whole, (ids[:2], start + timedelta(seconds=1)), {}, 1),
        (whole, ([], start), {}, 0),
        (titled, (TITLES, "Fan"), {"limit": 9}, 2),
        (titled, (TITLES, TITLES[0]), {"limit": 1}, 1),
        (counted, (1,), {}, 1),
        (counted, (2**40,), {}, 0),
    ]:
        found = list(map(seen, prepared(build)(*values, **shape)))
        assert (found, len(found)) == (list(map(seen, build(*values, **shape))), rows)


def test_it_refuses_to_keep_the_time_at_which_it_was_built(db):
    with pytest.raises(TypeError, match="Make it an argument"):
        prepared(lambda: Case.objects.filter(last_seen__lt=clock.now()))()

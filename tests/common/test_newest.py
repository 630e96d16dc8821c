from random import Random

import pytest

from common.newest import newest_ids
from triage.models import Queue, RoutingExample


@pytest.mark.django_db
def test_it_finds_what_one_query_would_however_quiet_the_queues():
    random = Random(1)
    ids = [Queue.objects.create(name=f"q{n}").pk for n in range(8)]
    # Each queue is half as busy as the one before, and the last was busy only at the start.
    sent_to = [ids[-1]] * 9 + random.choices(ids[:-1], [2**-n for n in range(7)], k=400)
    RoutingExample.objects.bulk_create(
        RoutingExample(queue_id=pk, text=random.choice("ab")) for pk in sent_to
    )
    rows = RoutingExample.objects.filter(text="a")

    for queue_ids in (ids[start:end] for start in range(8) for end in range(start, 9)):
        falling = rows.filter(queue__in=queue_ids).order_by("-pk").values_list("pk", flat=True)
        for most in 3, 500:
            assert newest_ids(rows, queue_ids, most) == list(falling[:most])

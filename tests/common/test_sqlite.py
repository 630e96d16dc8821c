import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connections, transaction

from common.models import Heartbeat


@pytest.mark.django_db(transaction=True)
def test_writers_that_never_rest_do_not_starve_another():
    turns, done = [], threading.Event()

    def hog():
        while not done.is_set() and len(turns) < 200:
            with transaction.atomic():
                turns.append(1)
                time.sleep(0.01)
        connections.close_all()

    with ThreadPoolExecutor() as pool:
        pool.submit(hog), pool.submit(hog)
        while len(turns) < 3:
            time.sleep(0.01)
        for _ in range(5):
            Heartbeat.objects.update(lane="triage")
        done.set()

    assert len(turns) < 200

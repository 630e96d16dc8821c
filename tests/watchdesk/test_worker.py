import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest
from django.db import connection

from approvals import tasks as approval_tasks
from common import health, wake, writes
from common.models import Lane
from watchdesk import worker
from watchdesk.celery import SWEEPS


def test_an_idle_sweep_rests_until_something_is_written_but_deadlines_never_do(
    committed_desk, monkeypatch
):
    sent, watch = [], writes.Watch()
    monkeypatch.setattr(wake, "send", lambda name: sent.append(name) or True)

    def sweeps(name):
        sent.clear()
        worker._sweep(name, watch)
        return sent == [name]

    assert sweeps("agents.triage")
    assert sweeps("agents.triage") == (connection.vendor == "postgresql")
    assert sweeps("approvals.enforce_deadlines")
    committed_desk.post({"title": "a"})
    assert sweeps("agents.triage")
    health.beat(Lane.TRIAGE)
    assert sweeps("agents.triage")
    assert SWEEPS.keys() >= worker.AFTER_WRITES


def test_a_clock_that_is_set_back_does_not_hide_a_dead_worker(desk):
    health.beat(Lane.TRIAGE)
    desk.wait(hours=-1)
    health.beat(Lane.OUTBOUND)

    assert health.silent_lanes() == ["triage"]


@pytest.mark.promise(6)
def test_a_task_that_the_broker_delivers_again_has_no_second_effect(desk, target):
    desk.change_action(http={"url": target.url})
    proposal = desk.approved()

    for _ in range(3):
        approval_tasks.enforce_deadlines.run()
        approval_tasks.execute.run()
        desk.wait(hours=1)

    assert (len(target.calls), desk.proposal(proposal)["state"]) == (1, "succeeded")


def test_timers_keep_to_one_grid_however_long_a_job_takes(monkeypatch):
    now, began, over = [100.3], [], threading.Event()

    def job():
        began.append(now[0])
        now[0] += [0.1, 7.2, 0, 0][len(began) - 1]

    class Stopping:
        def is_set(self):
            return len(began) == 4 and not over.set()

        def wait(self, seconds):
            now[0] += seconds

    monkeypatch.setattr(wake, "stopping", Stopping())
    monkeypatch.setattr(worker, "time", SimpleNamespace(monotonic=lambda: now[0]))

    worker._repeat(job, 5, offset=0.25)

    assert over.wait(10)
    assert began == pytest.approx([100.3, 105.25, 115.25, 120.25])


def test_a_worker_does_not_load_the_api():
    code = (
        "import sys, django; django.setup(); from watchdesk.celery import app; "
        "app.loader.import_default_modules(); print('console.tasks' in sys.modules, "
        "'ninja' in sys.modules)"
    )

    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"

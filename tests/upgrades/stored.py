"""A small desk stored from SQLite, which every later version must open on either database.

`python -m tests.upgrades.stored` stores this version's. Once that is released, keep its file.
"""

import os
import sys
from datetime import UTC, datetime, timedelta
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

import django

from common import clock

FOLDER = Path(__file__).parent
STORED_AT = datetime(2026, 3, 2, 12, tzinfo=UTC)
MAIL = {"to": ["it@example.com"], "subject": "Wipe {host}", "body": "It is approved."}


def store(time):
    from tests.helpers import Desk
    from triage.models import Case
    from watchdesk import schema
    from watchdesk.backups.writing import back_up
    from watchdesk.erasure import cases

    schema.ensure()
    desk = Desk(time)
    desk.change_action(http=None, email=MAIL)
    private = desk.alert("Login by carol")
    desk.verdict(private, "expected", note="She was travelling.")
    cases.erase(Case.objects.all(), [private.pk], "Asked")
    desk.teach("Disk full")
    desk.post(b"\x00 unreadable")
    case = desk.alert("Laptop stolen in Zürich", "pc-7")
    desk.decide(desk.propose(case=case.pk).json(), "sam")
    desk.propose(arguments={"host": "pc-8"})
    path = FOLDER / f"{version('watchdesk')}.zip"
    path.unlink(missing_ok=True)
    back_up(path)
    print(path)


def reopen(time, path):
    from django.core.management import call_command

    from approvals.models import Proposal
    from tests.helpers import Desk
    from trail import chain, proof

    time.now += timedelta(minutes=30)
    call_command("restore", path)
    assert proof.verify().erased > 0
    desk = Desk.as_it_stands(time)
    [found] = desk.call("ana", "/cases?q=zürich").json()["items"]
    half_signed = desk.proposal({"id": Proposal.objects.get(case=found["id"]).pk})
    assert half_signed["state"] == "pending"
    assert desk.decide(half_signed, "sue").status_code < 300
    assert desk.work(half_signed)["state"] == "succeeded"
    assert desk.alert("A new one").pk == found["id"] + 1
    desk.wait(hours=1)
    desk.work()
    assert Proposal.objects.get(case=None).step == 1
    chain.seal()
    assert proof.verify().waiting == 0


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "watchdesk.settings"
    with clock.simulated(STORED_AT) as time, TemporaryDirectory() as home:
        if sys.argv[1:]:
            django.setup()
            reopen(time, sys.argv[1])
        else:
            for name in list(os.environ):
                if name.startswith(("WATCHDESK_", "ANTHROPIC_", "DATABASE_URL", "REDIS_URL")):
                    del os.environ[name]
            os.environ["WATCHDESK_HOME"] = home
            django.setup()
            store(time)

import json
import logging
import re
import sys
from io import StringIO

import pytest
from django.core.management import call_command
from django.test import Client
from prometheus_client.parser import text_string_to_metric_families

from agents import pipeline
from common import health, logs, secrets
from tests.helpers import ROOT, rule
from tests.live.desk import LiveDesk, free_port
from trail import chain
from trail.models import Entry
from watchdesk import backlog
from watchdesk.doctor import desk as checks
from watchdesk.management.commands import secret

TOKEN = "a token of twenty characters"


def scrape():
    reply = Client().get("/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    return {
        " ".join([sample.name.removeprefix("watchdesk_"), *sample.labels.values()]): sample.value
        for family in text_string_to_metric_families(reply.text)
        for sample in family.samples
    }


@pytest.mark.promise(8)
def test_metrics_need_their_own_token(desk, settings):
    assert Client().get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.METRICS_TOKEN = TOKEN

    for sent in "", f"Bearer {desk.token('sam')}":
        assert Client().get("/metrics", headers={"Authorization": sent}).status_code == 401


def test_metrics_and_doctor_show_a_worker_that_beats_and_does_no_work(desk, settings):
    settings.METRICS_TOKEN = TOKEN
    desk.propose()
    desk.verdict(desk.alert("Shell opened"), "real")
    desk.post({"title": "Disk full"})
    desk.post(b"unreadable")
    desk.apply(rules=[rule("false")])
    desk.wait(minutes=61)
    health.beat(health.Lane.TRIAGE)

    stuck = {
        "worker_up triage": 1,
        "worker_up outbound": 0,
        "worker_stalled triage": 1,
        "lag_seconds grouping": 3660,
        "lag_seconds reviews": 3660,
        "lag_seconds reopening": 3660,
        "overdue_deadlines proposal": 1,
        "dead_letters alert": 1,
        "proposals pending": 1,
    }
    assert scrape().items() >= stuck.items()
    assert "reopening" in {stage.name for stage in backlog.stalled(backlog.stages())}
    assert "3,660 s for grouping" in " ".join(map(str, checks.workers()))

    pipeline.drain()
    desk.work()
    chain.seal()
    after = scrape()
    assert after["worker_stalled triage"] == after["overdue_deadlines proposal"] == 0
    assert after["open_cases security"] == after["alerts_total security"] == 2
    used = re.findall(r"watchdesk_(\w+)", (ROOT / "examples/prometheus-rules.yaml").read_text())
    assert set(used) <= {name.split()[0] for name in after}


def test_a_log_line_is_json_and_holds_no_secret(monkeypatch, settings):
    monkeypatch.setenv("SHOP", "hush-hush-1")
    said = (
        f"{secrets.from_environment('SHOP')} redis://:hush@x wd_{'hush' * 9} {settings.SECRET_KEY}"
    )
    try:
        raise ValueError(said)
    except ValueError:
        record = logging.LogRecord("x", logging.ERROR, "", 1, "A\n%s", (said,), sys.exc_info())

    line = logs.Formatter().format(record)

    assert json.loads(line)["message"] == "A\n[token] redis://[token]@x [token] [token]"
    assert "ValueError" in json.loads(line)["exception"]
    assert "hush" not in line


def test_doctor_names_a_missing_credential_and_a_wrong_key(desk, settings):
    desk.change_action(http={"url": "http://127.0.0.1:9000/wipe", "token_env": "NOT_SET_HERE"})
    chain.seal()
    settings.SECRET_KEY = "another"

    faults = [each.found for check in checks.CHECKS for each in check() if each.level == "FAULT"]

    assert any("did not sign" in found for found in faults)
    assert any("NOT_SET_HERE" in found for found in faults)


@pytest.mark.any_size
def test_doctor_works_with_the_servers_away_and_changes_nothing(tmp_path):
    live, address = LiveDesk(tmp_path), f"u:hush@127.0.0.1:{free_port()}"
    live.env |= {"DATABASE_URL": f"postgresql://{address}/x", "REDIS_URL": f"redis://{address}"}

    done = live.run("doctor", check=False)
    live.close()

    assert (done.returncode, done.stderr) == (1, "watchdesk: Found 2 faults.\n")
    assert "correct DATABASE_URL" in done.stdout
    assert "correct REDIS_URL" in done.stdout
    assert "hush" not in done.stdout
    assert not list(tmp_path.iterdir())


@pytest.mark.promise(7)
def test_printing_a_secret_is_in_the_trail_and_the_secret_is_not(desk):
    command = secret.Command()
    command.prepare = lambda: None
    for kind, name in ("source", "scripts"), ("action", "wipe-laptop"), ("user", "ana"):
        call_command(command, f"--{kind}", name, stdout=(printed := StringIO()))

        assert f"signing secret of the {kind} {name}" in Entry.objects.latest("pk").sentence
        assert printed.getvalue().strip() not in str(
            Entry.objects.values_list("data", "note__text")[::1]
        )

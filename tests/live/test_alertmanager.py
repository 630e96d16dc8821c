import json
import shutil
import subprocess
from contextlib import suppress
from datetime import UTC, datetime

import httpx2
import pytest

from tests.helpers import config
from tests.live.desk import eventually, free_port


@pytest.fixture
def alertmanager(live, tmp_path):
    program = shutil.which("prometheus-alertmanager")
    if not program:
        pytest.skip("needs prometheus-alertmanager on PATH")
    live.apply(config())
    live.start()
    webhook = {
        "url": f"{live.url}/api/v1/sources/prometheus/alerts",
        "http_config": {"authorization": {"credentials": live.token("source", "prometheus")}},
    }
    route = {
        "receiver": "desk",
        "group_wait": "0s",
        "group_interval": "1s",
        "repeat_interval": "1s",
    }
    settings = {"route": route, "receivers": [{"name": "desk", "webhook_configs": [webhook]}]}
    (tmp_path / "am.yml").write_text(json.dumps(settings))
    address = f"127.0.0.1:{free_port()}"
    flags = [f"--web.listen-address={address}", "--cluster.listen-address=", "--storage.path=am"]
    process = subprocess.Popen([program, "--config.file=am.yml", *flags], cwd=tmp_path)

    def tell(**times):
        alert = {"labels": {"alertname": "Down", "instance": "db-7:9100", "severity": "critical"}}
        with suppress(httpx2.ConnectError):
            url = f"http://{address}/api/v2/alerts"
            return httpx2.post(url, json=[alert | times], trust_env=False).raise_for_status()

    yield tell
    process.terminate()
    process.wait()


@pytest.mark.any_size
def test_the_case_follows_a_real_alertmanager(live, alertmanager):
    def now():
        return datetime.now(UTC).isoformat()

    began = now()
    eventually(lambda: alertmanager(startsAt=began))
    (case,) = eventually(lambda: live.cases("state=open"))
    assert (case["title"], case["entities"], case["severity"]) == ("Down", ["db-7"], "critical")

    alertmanager(startsAt=began, endsAt=now())
    (closed,) = eventually(lambda: live.cases("state=closed"))
    assert (closed["id"], closed["alert_count"]) == (case["id"], 2)
    assert "prometheus said it was resolved" in closed["reason"]

    alertmanager(startsAt=now())
    (reopened,) = eventually(lambda: live.cases("state=open"))
    assert (reopened["id"], reopened["alert_count"]) == (case["id"], 3)

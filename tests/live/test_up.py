import os
import signal
import socket
import subprocess
from contextlib import suppress
from http.client import HTTPConnection

import httpx2
import pytest

from tests.helpers import config, shared
from tests.live.desk import eventually, free_port


def are_gone(ids):
    states = subprocess.run(
        ["ps", "-o", "stat=", "-p", ",".join(map(str, ids))], capture_output=True
    )
    return all(state.startswith(b"Z") for state in states.stdout.split())


def is_healthy(live):
    with suppress(httpx2.HTTPError):
        return live.http.get("/healthz").status_code == 200


def proposed(live, target, within="1h"):
    desk = config()
    steps = [{"group": "supervisors", "within": within}, {"group": "managers"}]
    desk["actions"][0] |= {"http": {"url": target.url}, "approval": {"steps": steps}}
    live.apply(desk)
    live.start()
    body = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}
    proposal = live.call("ana", "/proposals", body)
    return f"/proposals/{proposal['id']}", {"decision": "approve", "digest": proposal["digest"]}


@pytest.mark.promise(1)
@pytest.mark.any_size
def test_up_restarts_what_dies_and_stops_cleanly(live):
    # The folder that it is started in may hold anyone's code.
    for name in "agents", "django":
        (live.folder / f"{name}.py").write_text("raise SystemExit('This is not the product.')")
    live.apply(config())
    live.start()
    first = live.children()
    live.send({"title": "Before", "time": "2026-03-14 10:00"})

    for pid, command in first.items():
        if "-m watchdesk" in command:
            os.kill(pid, signal.SIGKILL)
    eventually(lambda: are_gone(first) and is_healthy(live))
    chunks = iter([b'{"title": ', b'"After, in chunks"}'])
    headers = {"Authorization": f"Bearer {live.token('source', 'scripts')}"}
    live.http.post("/api/v1/sources/scripts/alerts", content=chunks, headers=headers)

    eventually(lambda: len(live.cases("state=open")) == 2)
    assert live.cases("q=before")[0]["first_seen"] == "2026-03-14T10:00:00Z"
    assert "Address already in use" in live.run("up", "--port", str(live.port), check=False).stderr
    second = live.children()
    assert live.stop() == 0
    assert are_gone(second)
    assert "Traceback" not in live.log()


@pytest.mark.promise(6)
@pytest.mark.any_size
def test_a_proposal_and_its_deadline_survive_kill_9(live, target):
    path, approval = proposed(live, target, within="2s")
    children = live.children()

    live.process.kill()
    live.process.wait()
    eventually(lambda: are_gone(children))
    live.start()

    eventually(lambda: "managers" in live.call("ana", path)["approver_groups"])
    live.call("max", f"{path}/decisions", approval)
    eventually(lambda: live.call("ana", path)["state"] == "succeeded")
    assert len(target.calls) == 1


@pytest.mark.promise(1)
def test_the_desk_works_while_redis_is_down(live, target):
    live.env["REDIS_URL"] = f"redis://127.0.0.1:{free_port()}/0"
    path, approval = proposed(live, target)

    live.send({"title": "a"})
    live.call("sam", f"{path}/decisions", approval)

    eventually(lambda: live.cases("state=open") and target.calls)
    assert live.stop() == 0


@pytest.mark.any_size
def test_a_hanging_target_delays_no_triage(live, target):
    target.hangs = True
    path, approval = proposed(live, target)
    live.call("sam", f"{path}/decisions", approval)
    eventually(lambda: target.calls)

    live.send({"title": "a"})

    eventually(lambda: live.cases("state=open"))
    assert live.call("ana", path)["state"] == "executing"
    target.released.set()


def test_a_real_history_ends_whole_in_cases(live):
    history = shared("alert-history/russellmitchell.csv.gz")
    live.apply(config())
    live.start()

    assert live.run("ingest", history, "--source", "scripts").stdout == "Took in 45,544 alerts.\n"

    cases, cursor = [], ""
    while cursor is not None:
        page = live.call("ana", f"/cases?limit=200&cursor={cursor}")
        cases, cursor = cases + page["items"], page["next"]
    assert sum(case["alert_count"] for case in cases) == 45_544
    assert {case["state"] for case in cases} == {"open"}
    live.run("trail", "verify")


@pytest.mark.promise(1)
@pytest.mark.any_size
def test_stalled_uploads_hold_nobody_up_and_store_nothing(live):
    live.apply(config())
    live.start()
    path, bearer = "/api/v1/sources/scripts/alerts", f"Bearer {live.token('source', 'scripts')}"
    stalled = [socket.create_connection(("127.0.0.1", live.port)) for _ in range(8)]
    line = '{"title": "Half"}\n'
    framings = [
        f"Content-Length: 99\r\n\r\n{line}",
        f"Transfer-Encoding: chunked\r\n\r\n13\r\n[{line}\r\n",
    ]
    for connection, framing in zip(stalled, framings * 4, strict=True):
        head = f"POST {path} HTTP/1.1\r\nHost: x\r\nAuthorization: {bearer}\r\n"
        connection.sendall((head + framing).encode())

    live.send({"title": "Whole"})
    for connection in stalled:
        connection.close()
    eager = HTTPConnection("127.0.0.1", live.port)
    eager.request("POST", path, b"x" * 30 * 2**20, {"Authorization": bearer})
    live.send({"title": "Last"})

    assert eager.getresponse().status == 413
    eventually(lambda: live.cases("q=last"))
    assert [case["title"] for case in live.cases()] == ["Last", "Whole"]

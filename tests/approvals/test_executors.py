import socket
import subprocess
import sys
from importlib.metadata import EntryPoint, EntryPoints

import pytest
from django.core.management import call_command
from standardwebhooks import Webhook

from approvals import targets
from approvals.executors import python
from common.errors import Refusal
from tests.helpers import ROOT
from tests.live.desk import eventually, free_port

pytestmark = pytest.mark.promise(6)
MCP_TARGET = [sys.executable, str(ROOT / "tests/mcp_target.py")]


def test_an_http_call_is_signed_as_a_standard_webhook(desk, target, capsys):
    desk.change_action(http={"url": target.url})
    desk.work(desk.approved())
    call_command("secret", "--action", "wipe-laptop")

    (call,) = target.calls
    assert (
        Webhook(capsys.readouterr().out.strip()).verify(call["raw"], dict(call["headers"]))
        == call["body"]
    )
    assert call["headers"]["webhook-id"] == call["headers"]["Idempotency-Key"]


def test_an_argument_cannot_leave_its_place_in_a_url_header_or_body(desk, target):
    host = 'a/b?c=d#e@f", "admin": true'
    body = {"name": "{host}", "note": ["Wipe {host}."], "n": "{n}"}
    http = {
        "url": target.base + "/hosts/{host}?q={host}",
        "headers": {"X-Host": "{host}"},
        "body": body,
    }
    schema = {"properties": {"host": {}, "n": {}}, "required": ["host", "n"]}
    desk.change_action(http=http | {"method": "PUT"}, arguments=schema)

    desk.work(desk.approved(arguments={"host": host, "n": 7}))

    (call,) = target.calls
    quoted = "a%2Fb%3Fc%3Dd%23e%40f%22%2C%20%22admin%22%3A%20true"
    assert (call["method"], call["path"]) == ("PUT", f"/hosts/{quoted}?q={quoted}")
    assert (call["headers"]["X-Host"], call["body"]) == (
        host,
        {"name": host, "note": [f"Wipe {host}."], "n": 7},
    )


@pytest.mark.parametrize(
    ("executor", "host"),
    [
        ({"http": {"url": "http://127.0.0.1:9/a/{host}"}}, ".."),
        ({"http": {"url": "http://127.0.0.1:9/a/{host}"}}, "../admin"),
        ({"http": {"url": "http://127.0.0.1:9/a/{host}"}}, ""),
        ({"http": {"url": "http://127.0.0.1:9/", "headers": {"X": "{host}"}}}, "a\r\nY: b"),
        ({"email": {"to": ["{host}@x.test"], "subject": "a", "body": "b"}}, "a@y.test, b"),
    ],
)
def test_what_cannot_be_made_safe_for_its_place_is_refused_by_name(desk, executor, host):
    desk.change_action(**{"http": None} | executor)

    response = desk.propose(arguments={"host": host})

    assert (response.status_code, response.json()["detail"][:15]) == (422, "arguments.host:")


def test_a_lost_call_is_sent_again_only_to_a_target_that_honours_the_key(desk, target):
    desk.change_action(http={"url": target.url, "idempotent": True})
    proposal, target.status = desk.approved(), 504
    assert desk.work(proposal)["state"] == "executing"
    assert desk.call("ana", f"/proposals/{proposal['id']}/withdraw", {}).status_code == 409

    desk.wait(seconds=5)
    target.status = 200

    assert desk.work(proposal)["state"] == "succeeded"
    assert len(target.calls) == 2
    assert len({call["headers"]["Idempotency-Key"] for call in target.calls}) == 1


def test_a_failure_after_a_lost_call_does_not_say_that_nothing_happened(desk, target):
    desk.change_action(http={"url": target.url, "idempotent": True})
    proposal = desk.approved()

    for target.status in 504, 422, 422, 200:
        state = desk.work(proposal)["state"]
        desk.wait(seconds=30)

    assert (state, len(target.calls)) == ("unknown", 3)


def test_an_email_reaches_a_real_server_with_its_argument_as_text(desk, mailbox):
    email = {"to": ["it@x.test"], "subject": "Wipe {host}", "body": "Please wipe {host}."}
    desk.change_action(http=None, email=email)

    outcome = desk.work(desk.approved(arguments={"host": "pc-7\nBcc: eve@y.test"}))

    ((recipients, message),) = mailbox.mail
    assert (outcome["state"], recipients, message["Bcc"]) == ("succeeded", ["it@x.test"], None)
    assert message["Subject"] == "Wipe pc-7\\nBcc: eve@y.test"


def wipe(arguments, *, key, token):
    if arguments["host"] == "raises":
        raise RuntimeError(f"half done with {token}")
    return arguments["host"] == "pc-7", f"{arguments['host']} with {token}"


@pytest.mark.parametrize(
    ("host", "state"), [("pc-7", "succeeded"), ("other", "failed"), ("raises", "unknown")]
)
def test_a_python_entry_point(desk, monkeypatch, host, state):
    action = {"http": None, "python": {"entry_point": "wipe", "token_env": "WIPE_TOKEN"}}
    with pytest.raises(Refusal, match="no entry point 'wipe' is installed"):
        desk.change_action(**action)
    installed = EntryPoints([EntryPoint("wipe", f"{__name__}:wipe", targets.ENTRY_POINTS)])
    for module in targets, python:
        monkeypatch.setattr(module, "entry_points", installed.select)
    monkeypatch.setenv("WIPE_TOKEN", "s3cret")
    desk.change_action(**action)

    outcome = desk.work(desk.approved(arguments={"host": host}))

    assert (outcome["state"], outcome["result"][-12:]) == (state, "with [token]")


@pytest.mark.parametrize(
    ("host", "state"), [("pc-7", "succeeded"), ("missing", "failed"), ("dies", "unknown")]
)
def test_an_mcp_tool_over_stdio_gets_its_own_credential_and_no_other(
    desk, monkeypatch, host, state
):
    monkeypatch.setenv("WIPE_TOKEN", "s3cret")
    monkeypatch.setenv("OTHER_TOKEN", "other")
    desk.change_action(
        http=None, mcp={"command": MCP_TARGET, "tool": "wipe", "token_env": "WIPE_TOKEN"}
    )

    outcome = desk.work(desk.approved(arguments={"host": host}))

    assert outcome["state"] == state
    assert state != "succeeded" or outcome["result"] == "Wiped pc-7 with [token]"


def test_an_mcp_tool_over_http(desk, monkeypatch):
    monkeypatch.setenv("REMOTE_TOKEN", "s3cret")
    port = free_port()
    mcp = {"url": f"http://127.0.0.1:{port}/mcp", "tool": "wipe", "token_env": "REMOTE_TOKEN"}
    desk.change_action(http=None, mcp=mcp)
    assert desk.work(desk.approved())["result"].startswith("Nothing was sent")

    with subprocess.Popen([*MCP_TARGET, str(port)]) as server, socket.socket() as probe:
        try:
            eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
            assert desk.work(desk.approved())["result"] == "Wiped pc-7 with Bearer [token]"
        finally:
            server.kill()


def test_a_caller_claims_its_approval_once_and_reports_back(desk):
    desk.change_action(http=None, caller=True)
    proposal = desk.propose(by="deploy-bot").json()
    path, digest = f"/proposals/{proposal['id']}", {"digest": proposal["digest"]}
    assert desk.call("deploy-bot", f"{path}/claim", digest).status_code == 409
    desk.decide(proposal, "sam")
    desk.decide(proposal, "sue")
    assert desk.work(proposal)["state"] == "approved"
    assert desk.call("deploy-bot", f"{path}/report", {"outcome": "succeeded"}).status_code == 409

    claims = [
        ("sam", digest),
        ("deploy-bot", {"digest": "old"}),
        ("deploy-bot", digest),
        ("deploy-bot", digest),
    ]
    assert [desk.call(by, f"{path}/claim", body).status_code for by, body in claims] == [
        403,
        409,
        200,
        409,
    ]

    desk.wait(minutes=10)
    assert desk.work(proposal)["state"] == "unknown"
    late = desk.call(
        "deploy-bot", f"{path}/report", {"outcome": "succeeded", "result": "Done"}
    ).json()
    assert (late["state"], late["result"]) == ("succeeded", "Done")


def test_an_agent_that_resumes_reads_back_a_finished_step_and_does_not_redo_it(desk, target):
    desk.change_action(http={"url": target.url})
    body = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}
    step = ("deploy-bot", "/proposals", body, {"Idempotency-Key": "step-1"})
    proposal = desk.call(*step).json()
    desk.decide(proposal, "sam")
    desk.decide(proposal, "sue")
    done = desk.work(proposal)

    again = desk.call(*step).json()
    desk.work(again)

    assert (again["id"], again["state"]) == (done["id"], "succeeded")
    assert (again["result"], len(target.calls)) == (done["result"], 1)


def test_an_encoded_word_in_an_argument_adds_no_header(desk, mailbox):
    desk.change_action(http=None, email={"to": ["it@x.test"], "subject": "{host}", "body": "Real"})

    desk.work(desk.approved(arguments={"host": "=?utf-8?q?a=0AReply-To:_x@x.test=0A=0AForged?="}))

    ((_, message),) = mailbox.mail
    assert (message["Reply-To"], message.get_content().strip()) == (None, "Real")


def test_a_lost_call_is_not_sent_again_long_after(desk, target):
    desk.change_action(http={"url": target.url, "idempotent": True})
    proposal, target.status = desk.approved(), 504
    desk.work()

    desk.wait(minutes=11)

    assert (desk.work(proposal)["state"], len(target.calls)) == ("unknown", 1)

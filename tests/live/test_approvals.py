import os
import signal
import socket
import subprocess
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from random import Random

import anyio
import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from examples.guard import NotApproved, guarded
from tests.helpers import config
from tests.live.desk import WATCHDESK, eventually, free_port

# `TEST_PROPOSALS=1000` is the full drill.
PROPOSALS = int(os.environ.get("TEST_PROPOSALS", 120))
ASK = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}


def start(live, users=(), **action):
    desk = config()
    desk["users"] = list({user["name"]: user for user in [*desk["users"], *users]}.values())
    desk["sources"][1]["senders"] = ["bots"]
    desk["queues"][0]["analysts"].append("bots")
    desk["actions"] = [{k: v for k, v in (desk["actions"][0] | action).items() if v is not None}]
    live.apply(desk)
    live.start()


def decide(live, id, by, decision="approve", **more):
    body = {"decision": decision, "digest": live.call(by, f"/proposals/{id}")["digest"], **more}
    return live.call(by, f"/proposals/{id}/decisions", body)


@pytest.mark.promise(5)
@pytest.mark.promise(6)
def test_racing_decisions_and_duplicated_workers_give_no_double_or_unapproved_execution(
    live, target
):
    start(live, [{"name": "tom", "groups": ["supervisors"]}], http={"url": target.url})
    tokens = {name: live.token("user", name) for name in ("ana", "sam", "sue", "tom")}
    # Each extra worker runs every sweep again, so every task is duplicated.
    extra = [subprocess.Popen([WATCHDESK, "worker", "outbound"], env=live.env) for _ in range(2)]
    random = Random(1)

    def send(job):
        proposal, by, decision = job
        body = {} if by == "ana" else {"decision": decision, "digest": proposal["digest"]}
        body["reason"] = "Because"
        path = f"/api/v1/proposals/{proposal['id']}/{'withdraw' if by == 'ana' else 'decisions'}"
        return live.http.post(
            path, json=body, headers={"Authorization": f"Bearer {tokens[by]}"}
        ).status_code

    try:
        with ThreadPoolExecutor(8) as pool:
            proposals = list(
                pool.map(lambda _: live.call("ana", "/proposals", ASK), range(PROPOSALS))
            )
            jobs = []
            for proposal in proposals:
                rival = random.choice(
                    [("tom", "approve"), ("tom", "reject"), ("ana", "withdraw"), ("sam", "approve")]
                )
                moves = [("sam", "approve"), ("sue", "approve"), rival]
                jobs += [(proposal, *move) for move in random.sample(moves, 3)]
            statuses = list(pool.map(send, jobs))
        ended = {
            p["id"]: live.call("ana", f"/proposals/{p['id']}?wait=60")["state"] for p in proposals
        }
    finally:
        for worker in extra:
            worker.terminate()
            worker.wait()

    accepted = [job for job, status in zip(jobs, statuses, strict=True) if status < 300]
    stopped = {proposal["id"] for proposal, _, decision in accepted if decision != "approve"}
    signed = Counter(
        id for id, _ in {(p["id"], by) for p, by, decision in accepted if decision == "approve"}
    )
    approved = {id for id, people in signed.items() if people >= 2} - stopped
    assert set(statuses) <= {200, 201, 409}
    assert sorted(call["body"]["proposal"] for call in target.calls) == sorted(approved)
    assert {id for id, state in ended.items() if state == "succeeded"} == approved
    assert set(ended.values()) == {"succeeded", "rejected", "withdrawn"}
    live.run("trail", "verify")


@pytest.mark.promise(6)
@pytest.mark.any_size
def test_kill_9_during_the_call_ends_unknown_with_no_second_call(live, target):
    target.hangs = True
    start(live, http={"url": target.url, "timeout": "5s"}, approval={})
    id = live.call("ana", "/proposals", ASK)["id"]
    (worker,) = [pid for pid, command in live.children().items() if "worker outbound" in command]
    decide(live, id, "sam")
    eventually(lambda: target.calls)

    os.kill(worker, signal.SIGKILL)

    ended = eventually(
        lambda: (p := live.call("ana", f"/proposals/{id}"))["state"] != "executing" and p
    )
    assert (ended["state"], ended["result"][:12], len(target.calls)) == (
        "unknown",
        "No word came",
        1,
    )


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.any_size
def test_the_official_mcp_client_proposes_waits_and_hears_why_not(live, mailbox, transport):
    live.env["WATCHDESK_SMTP_URL"] = mailbox.url
    start(live, [{"name": "sam", "groups": ["supervisors"], "email": "sam@x.test"}])
    token, port = live.token("user", "deploy-bot"), free_port()
    command = [str(WATCHDESK), "mcp", "--url", live.url]

    def reject_once_mailed(id):
        ((_, message),) = eventually(lambda: mailbox.mail)
        assert f"{live.url}/approvals/{id}/" in message.get_content()
        decide(live, id, "sam", "reject", reason="Wrong one", alternative={"host": "pc-8"})

    async def converse(server):
        async with Client(server) as client, anyio.create_task_group() as others:

            async def use(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                return result.content[0].text if result.is_error else result.structured_content

            names = [tool.name for tool in (await client.list_tools()).tools]
            assert not [name for name in names if name.startswith(("decide", "approve", "reject"))]
            assert [each["name"] for each in (await use("list_actions"))["actions"]] == [
                "wipe-laptop"
            ]
            assert (await use("submit_alert", source="scripts", alert={"title": "Lost"}))[
                "accepted"
            ] == 1
            assert "not among the senders" in await use(
                "submit_alert", source="probes", alert={"title": "a"}
            )
            (case,) = eventually(live.cases)
            assert (await use("read_case", case=case["id"]))["title"] == "Lost"
            assert "'host' is a required" in await use("propose", **ASK | {"arguments": {}})
            id = (await use("propose", **ASK))["id"]
            others.start_soon(anyio.to_thread.run_sync, reject_once_mailed, id)
            return await use("wait_for_outcome", proposal=id)

    if transport == "stdio":
        env = live.env | {"WATCHDESK_TOKEN": token}
        outcome = anyio.run(
            converse, StdioServerParameters(command=command[0], args=command[1:], env=env)
        )
    else:
        with (
            subprocess.Popen([*command, "--port", str(port)], env=live.env) as server,
            socket.socket() as probe,
        ):
            try:
                eventually(lambda: probe.connect_ex(("127.0.0.1", port)) == 0)
                http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, timeout=60)
                outcome = anyio.run(
                    converse,
                    streamable_http_client(f"http://127.0.0.1:{port}/mcp", http_client=http),
                )
            finally:
                server.kill()

    feedback = outcome["feedback"]
    assert (outcome["state"], feedback["reason"], feedback["alternative"]) == (
        "rejected",
        "Wrong one",
        {"host": "pc-8"},
    )


@pytest.mark.any_size
def test_the_example_guards_a_function(live, monkeypatch):
    start(live, http=None, caller=True, approval={})
    monkeypatch.setenv("WATCHDESK_URL", live.url)
    monkeypatch.setenv("WATCHDESK_TOKEN", live.token("user", "deploy-bot"))
    headers, wiped = {"Authorization": f"Bearer {live.token('user', 'sam')}"}, []
    wipe = guarded("wipe-laptop")(lambda host: wiped.append(host) or "Wiped")

    def attempt(id, decision):
        with ThreadPoolExecutor(1) as pool:
            running = pool.submit(wipe, host="pc-7", reason="Stolen")
            eventually(lambda: live.http.get(f"/api/v1/proposals/{id}", headers=headers).is_success)
            assert wiped == []
            decide(live, id, "sam", decision, reason="Not yet")
            return running.result(timeout=60)

    with pytest.raises(NotApproved, match="Not yet"):
        attempt(1, "reject")

    assert (attempt(2, "approve"), wiped) == ("Wiped", ["pc-7"])
    assert live.call("sam", "/proposals/2")["state"] == "succeeded"

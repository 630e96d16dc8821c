"""One desk behind TLS, with a secret in every place that takes one, and a cap on its memory."""

import gzip
import io
import json
import stat
import zipfile

import psutil
import pytest

from tests.claude import KEY, Claude, finish
from tests.helpers import config
from tests.live.desk import eventually, free_port

pytestmark = pytest.mark.any_size
MB = 2**20
# What the web process may take on top of its size at rest.
MEMORY_CAP = 200 * MB
PROXY = {"X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.1"}
SECRETS = {
    "WATCHDESK_SECRET_KEY": "the-desks-own-key-0123456789-abcdefghijklmnopqrstuvwxyz",
    "ANTHROPIC_API_KEY": KEY,
    "WIPE_TOKEN": "the-targets-token",
}
MAIL_PASSWORD = "the-mail-password"
ALERTS, PROPOSALS = "/sources/scripts/alerts", "/proposals"


def nested(depth):
    return b'{"arguments": {"a": ' + b"[" * depth + b"]" * depth + b"}}"


def test_it_insists_on_tls_keeps_its_secrets_and_holds_its_limits(live, target):
    desk = config()
    desk["users"][2]["email"] = "sam@example.com"
    desk["actions"][0]["http"] = {"url": target.url, "token_env": "WIPE_TOKEN"}
    desk["actions"][0]["approval"]["quorum"] = 1
    with Claude() as claude:
        claude.otherwise = finish()
        live.env |= SECRETS | {
            "ANTHROPIC_BASE_URL": claude.url,
            "WATCHDESK_PUBLIC_URL": "https://desk.example.com",
            "WATCHDESK_SMTP_URL": f"smtp://desk:{MAIL_PASSWORD}@127.0.0.1:{free_port()}",
        }
        (live.folder / "home").mkdir(mode=0o755)
        live.apply(desk)
        live.start()

        check_tls(live)
        check_secrets(live, target, claude)
        check_limits(live)

    home = live.folder / "home"
    assert not [p for p in (home, *home.rglob("*")) if stat.S_IMODE(p.stat().st_mode) & 0o077]
    assert "Traceback" not in live.log()


def check_tls(live):
    live.run("check", "--deploy", "--fail-level", "WARNING")
    plain, proxied = (live.http.get("/accounts/login/", headers=each) for each in ({}, PROXY))

    assert plain.headers["Location"] == "https://desk.example.com/accounts/login/"
    assert "max-age=31536000" in proxied.headers["Strict-Transport-Security"]
    assert "Secure" in proxied.headers["Set-Cookie"]
    assert [live.http.get(path).status_code for path in ("/healthz", "/healthz/web")] == [200, 200]
    assert live.http.put(f"/api/v1{ALERTS}").status_code == 401


def check_secrets(live, target, claude):
    """The sender and the target both echo theirs."""
    token, target.reply = live.token("source", "scripts"), SECRETS["WIPE_TOKEN"].encode()
    live.http.post(f"/api/v1{ALERTS}?token={token}", json={"title": "Echo", "url": token})
    live.http.post(f"/api/v1{ALERTS}?token={token}", content=f"{{broken {token}")
    body = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}
    proposal = live.call("deploy-bot", PROPOSALS, body)
    path = f"/proposals/{proposal['id']}"
    live.call("sam", f"{path}/decisions", {"decision": "approve", "digest": proposal["digest"]})
    eventually(lambda: live.call("sam", path)["state"] == "succeeded" and claude.asked)

    tokens = [token, live.token("user", "sam"), live.token("user", "deploy-bot")]
    pack = live.http.get("/api/v1/exports/pack", headers={"Authorization": f"Bearer {tokens[1]}"})
    archive = zipfile.ZipFile(io.BytesIO(pack.content))
    places = {
        "log": live.log().encode(),
        "prompts": json.dumps(claude.asked).encode(),
        **{name: archive.read(name) for name in archive.namelist()},
        **{file.name: file.read_bytes() for file in (live.folder / "home").glob("*.sqlite3*")},
    }
    assert b"wipe-laptop" in places["executions.csv"]
    for secret in (*SECRETS.values(), MAIL_PASSWORD, *tokens):
        assert [name for name, content in places.items() if secret.encode() in content] == []


def check_limits(live):
    (pid,) = (pid for pid, command in live.children().items() if "spawn_main" in command)
    web = psutil.Process(pid)
    web.rlimit(psutil.RLIMIT_DATA, (web.memory_info().data + MEMORY_CAP,) * 2)
    many = {"verdict": "noise", "cases": [{"id": n, "version": 1} for n in range(1, 202)]}

    for path, body, status, cause in [
        (ALERTS, bytes(10 * MB + 1), 413, "10 MB"),
        (ALERTS, gzip.compress(bytes(MB)) * 2_000, 413, "Unpacked, it may be 10 MB"),
        (ALERTS, b"[" * 9 * MB, 400, "nested more than 100 deep"),
        (ALERTS, nested(100), 400, "nested more than 100 deep"),
        (PROPOSALS, bytes(10 * MB + 1), 413, "10 MB"),
        (PROPOSALS, nested(100), 422, "nested 100 deep"),
        (PROPOSALS, nested(100_000), 422, "nested 100 deep"),
        (PROPOSALS, b"[" + b"[]," * 3 * MB + b"[]]", 413, "200,000"),
        (PROPOSALS, b"{broken", 400, "not valid JSON"),
        ("/verdicts", json.dumps(many), 422, "200"),
        ("/verdicts", json.dumps(many | {"cases": [0] * 100_000}), 422, "cases"),
        ("/alerts?" + "a=1&" * 1_001, b"", 400, "1,000 parameters"),
    ]:
        token = live.token("source", "scripts") if path == ALERTS else live.token("user", "sam")
        headers = {"Authorization": f"Bearer {token}"}
        reply = live.http.post(f"/api/v1{path}", content=body, headers=headers)
        assert (reply.status_code, cause in reply.text) == (status, True), (path, reply.text[:200])
        assert len(reply.text) < 5_000

    for _ in range(30):
        assert live.http.post(f"/api/v1{ALERTS}?token=wrong").status_code == 401
        assert live.send({"title": "Never slowed"})["accepted"] == 1
    assert web.is_running()

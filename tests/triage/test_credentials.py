import base64
import gzip
import hmac
import json
import re
import time as real_time

import pytest
from django.core.management import call_command

from triage.intake import webhook
from triage.models import Alert, DeadLetter

URL, BODY = "/api/v1/sources/scripts/alerts", b'{"title": "a"}'


@pytest.fixture
def printed(desk, capsys):
    def run(*arguments):
        call_command(*arguments)
        return capsys.readouterr().out.strip()

    return run


@pytest.fixture
def post(client):
    return lambda body=BODY, url=URL, **headers: client.post(
        url, body, "text/plain", headers=headers
    )


def signed(secret, body=BODY):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def test_one_token_serves_every_kind_of_sender(printed, post, client):
    token = printed("token", "--source", "scripts")
    basic = base64.b64encode(f"sns:{token}".encode()).decode()

    assert re.fullmatch("[0-9a-f]{32}", token)
    assert post(authorization=f"Basic {basic}").status_code == 202
    assert post(x_api_key=token).status_code == 202
    assert post(url=f"{URL}?token={token}").status_code == 202
    assert client.put(f"{URL}?access_token={token}", BODY).status_code == 202
    for wrong in post(authorization="Basic é!"), post(url=f"{URL}?token=x"), post():
        assert (wrong.status_code, wrong["WWW-Authenticate"][:5]) == (401, "Basic")
    assert (Alert.objects.count(), DeadLetter.objects.count()) == (4, 0)


@pytest.mark.parametrize("url", ["/v2/enqueue", "/api/v1/sources/pd/alerts"])
def test_a_pagerduty_client_changes_only_its_url_and_key(desk, printed, post, url):
    desk.apply(sources=[{"name": "pd", "format": "pagerduty", "queue": "security"}])
    key = {"routing_key": printed("token", "--source", "pd")}

    reply = post(json.dumps(key | {"event_action": "trigger", "payload": {"summary": "Down"}}), url)
    desk.send(key | {"event_action": "resolve", "dedup_key": reply.json()["dedup_key"]}, "pd")
    broken = post(json.dumps(key)[:-1], url)

    assert (reply.status_code, reply.json()["status"], broken.status_code) == (202, "success", 400)
    assert [(case.title, case.state) for case in desk.cases()] == [("Down", "closed")]
    kept = [
        *Alert.objects.values_list("original"),
        bytes(DeadLetter.objects.get().body),
        broken.text,
    ]
    assert key["routing_key"] not in str(kept)
    assert post(json.dumps({"routing_key": "0" * 32}), url).status_code == 401


def test_credentials_in_a_body_are_never_kept(desk):
    echoed = f"https://desk.test/?token={desk.token('scripts')}"
    desk.send({"title": "a", "to": echoed, "request": {"Authorization": "hush", "apiKey": "hush"}})
    desk.send(b"title,Password\na,hush\n")
    replies = [desk.post(body).text for body in (b'{"password": "hu\\"hush', b"api_key=hush&a=b")]

    kept = str(
        [
            *Alert.objects.values_list("original"),
            *(bytes(d.body) for d in DeadLetter.objects.all()),
            *DeadLetter.objects.values_list("cause"),
            replies,
        ]
    )
    assert "hush" not in kept
    assert desk.token("scripts") not in kept
    assert (Alert.objects.count(), DeadLetter.objects.count()) == (2, 2)


def test_a_signature_stands_in_for_a_token_until_its_secret_is_replaced(printed, post):
    secret = printed("secret", "--source", "scripts")
    github = {"x_hub_signature_256": f"sha256={signed(secret)}"}

    def grafana(age):
        stamp = str(int(real_time.time()) - age)
        signature = signed(secret, f"{stamp}:".encode() + BODY)
        return post(x_grafana_alerting_signature=signature, x_grafana_alerting_timestamp=stamp)

    assert (post(**github).status_code, grafana(0).status_code) == (202, 202)
    assert grafana(3_600).status_code == post(b'{"title": "b"}', **github).status_code == 401
    assert post(url="/api/v1/sources/probes/alerts", **github).status_code == 401
    assert printed("secret", "--source", "scripts", "--replace") != secret
    assert post(**github).status_code == 401


def test_a_senders_own_secret_is_read_from_the_environment(desk, post, monkeypatch):
    desk.apply(
        sources=[
            {"name": "scripts", "format": "generic", "queue": "security", "secret_env": "THEIRS"}
        ]
    )
    assert post(sentry_hook_signature=signed("")).status_code == 401
    assert "wrong token or signature" in desk.browser("ana").get("/sources/scripts/").text

    monkeypatch.setenv("THEIRS", "s3")

    assert post(sentry_hook_signature=signed("s3")).status_code == 202


def test_gzip_is_unpacked_up_to_the_limit(desk):
    assert desk.send(gzip.compress(BODY))["accepted"] == 1
    assert desk.post(gzip.compress(b" " * (10 * 2**20 + 1))).status_code == 413
    assert "gzip" in desk.post(gzip.compress(BODY)[:-5]).json()["detail"]


def test_the_cloudevents_handshake(client):
    reply = client.options(URL, headers={"WebHook-Request-Origin": "events.test"})

    assert (reply.status_code, reply["WebHook-Allowed-Origin"]) == (200, "*")


def test_after_the_first_a_request_is_one_look_up_and_one_insert(
    desk, django_assert_max_num_queries
):
    headers = {"authorization": f"Bearer {desk.token('scripts')}"}
    webhook.handle("scripts", headers, {}, BODY)

    with django_assert_max_num_queries(4) as made:
        assert webhook.handle("scripts", headers, {}, BODY).status == 202

    assert len([query for query in made if "SAVEPOINT" not in query["sql"]]) == 2

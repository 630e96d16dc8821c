"""Each format, against the public samples and against what else its sender may send."""

import base64
import copy
import json
import random
from datetime import datetime, timedelta
from importlib.metadata import EntryPoint, EntryPoints
from urllib.parse import urlencode

import pytest
from django.core.management import call_command

from agents import pipeline
from tests.helpers import read_as, shared
from triage import formats
from triage.intake.cleaning import Incoming
from triage.intake.items import Skipped
from triage.models import Alert, DeadLetter

T1, T2 = "2026-03-02T11:00:00Z", "2026-03-02T11:30:00Z"
REPO = {"repository": {"full_name": "acme/shop"}}
LEAK = {"number": 4, "secret_type": "aws_key", "created_at": T1, "secret": "AKIA-leaked"}
ALARM = {"AlarmName": "Slow", "AWSAccountId": "1", "Region": "EU", "StateChangeTime": T1}
EVENT = {
    "title": "Boom",
    "datetime": T1,
    "url": "https://sentry.test/api/0/projects/acme/shop/events/1/",
    "web_url": "https://sentry.test/organizations/acme/issues/77/events/1/",
    "tags": [["server_name", "web-1"]],
}
ISSUE = {"id": "77", "title": "Boom", "lastSeen": T1, "project": {"slug": "shop"}}
FINDING = {
    "Id": "f",
    "Title": "Probe",
    "Severity": 9.1,
    "Resource": {"InstanceDetails": {"InstanceId": "i-1"}},
}
OCSF = {
    "finding_info": {"uid": "u", "title": "Open port"},
    "time": T1,
    "severity_id": 4,
    "device": {"hostname": "db"},
}
DEVICE = {
    "id": "d",
    "title": "Dropper",
    "createdDateTime": T1,
    "evidence": [{"deviceDnsName": "pc"}],
}
TRIGGER = {
    "event_action": "trigger",
    "dedup_key": "k",
    "payload": {"summary": "Down", "source": "db"},
}


def sns(message):
    return {"Type": "Notification", "TopicArn": "arn:t", "Message": json.dumps(message)}


LIVES = {
    "pagerduty": (TRIGGER, {"event_action": "resolve", "dedup_key": "k"}),
    "grafana": (
        {
            "ruleId": 1,
            "ruleName": "Hot",
            "state": "alerting",
            "evalMatches": [{"tags": {"host": "a"}}],
        },
        {"ruleId": 1, "ruleName": "Hot", "state": "ok", "evalMatches": []},
    ),
    "github": (
        {"action": "created", "alert": LEAK, **REPO},
        {"action": "revoked", "alert": LEAK | {"resolved_at": T2}, **REPO},
    ),
    "sentry": (
        {"action": "triggered", "data": {"event": EVENT}},
        {"action": "resolved", "data": {"issue": ISSUE}},
    ),
    "cloudwatch": (
        sns(ALARM | {"NewStateValue": "ALARM"}),
        sns(ALARM | {"NewStateValue": "OK", "StateChangeTime": T2}),
    ),
    "guardduty": (
        sns({"detail": FINDING | {"UpdatedAt": T1}}),
        {"Findings": [FINDING | {"UpdatedAt": T2, "Service": {"Archived": True}}]},
    ),
    "ocsf": (OCSF | {"activity_id": 1}, OCSF | {"activity_id": 3, "time": T2}),
    "defender": (
        {"value": [DEVICE | {"status": "new"}]},
        DEVICE | {"status": "resolved", "resolvedDateTime": T2},
    ),
}
WAZUH = {
    "rule": {"description": "Root login", "level": 12, "id": "5"},
    "agent": {"name": "db"},
    "timestamp": T1,
    "id": "1.2",
}
EVE = {
    "event_type": "alert",
    "alert": {"signature": "Scan", "severity": 1},
    "src_ip": "10.0.0.5",
    "dest_ip": "8.8.8.8",
}
OWN = {name: pair[0] for name, pair in LIVES.items()} | {
    "generic": {"title": "a", "host": "h", "time": T1, "id": 1, "state": "firing"},
    "alertmanager": {"alerts": [{"labels": {"alertname": "a", "instance": "h"}, "startsAt": T1}]},
    "wazuh": WAZUH,
    "suricata": EVE,
    "falco": {
        "rule": "Shell",
        "time": T1,
        "priority": "Notice",
        "output_fields": {"container.id": "c"},
    },
    "cloudevents": {
        "specversion": "1.0",
        "type": "a.b",
        "source": "/s",
        "id": "1",
        "data": {"a": 1},
    },
    "splunk": {
        "sid": "s",
        "search_name": "Logins",
        "result": {"_time": "1772449200", "host": ["a", "b"]},
    },
}


@pytest.fixture
def desk(desk):
    desk.apply(sources=[{"name": n, "format": n, "queue": "security"} for n in formats.BUILT_IN])
    return desk


def public_samples():
    folder = shared("payloads")
    return [(folder / s["file"], s) for s in json.loads((folder / "expected.json").read_text())]


def check(sample, alerts):
    assert len(alerts) == sample["alerts"], sample["file"]
    if expected := sample["first"]:
        title, time, state, entities = alerts[0]
        assert expected["title_contains"].lower() in title.lower(), sample["file"]
        times = [datetime.fromisoformat(each) for each in expected["occurred_at"] or []]
        assert (
            any(abs(time - each) < timedelta(milliseconds=1) for each in times)
            if times
            else time is None
        ), sample["file"]
        assert state == expected["state"], sample["file"]
        assert not expected["entity"] or any(expected["entity"] in e for e in entities), sample[
            "file"
        ]


def test_the_public_samples_through_ingest(desk, capsys):
    for path, sample in public_samples():
        call_command("ingest", path, "--format", sample["format"], "--dry-run")
        lines = map(json.loads, capsys.readouterr().out.splitlines())
        check(
            sample,
            [
                (
                    a["title"],
                    a["occurred_at"] and datetime.fromisoformat(a["occurred_at"]),
                    a["state"],
                    a["entities"],
                )
                for a in lines
            ],
        )


def test_the_public_samples_through_the_webhook(desk):
    for number, (path, sample) in enumerate(public_samples()):
        name = f"sample-{number}"
        desk.apply(sources=[{"name": name, "format": sample["format"], "queue": "security"}])
        assert desk.send(path.read_bytes(), name)["accepted"] == sample["alerts"]
        stored = Alert.objects.filter(source__name=name).order_by("pk")
        check(
            sample,
            [
                (
                    a.title,
                    None if a.occurred_at == a.received_at else a.occurred_at,
                    "resolved" if a.is_resolved else "firing",
                    [v for _, v in a.entities],
                )
                for a in stored
            ],
        )
        assert not stored.filter(original__contains="dummydummy").exists()


@pytest.mark.parametrize("name", LIVES)
def test_a_retry_counts_once_and_a_resolution_closes_the_case(desk, name):
    firing, resolved = LIVES[name]
    desk.send(firing, name)
    assert desk.send(firing, name)["repeats"] == 1
    assert [case.state for case in desk.cases()] == ["open"]

    desk.send(resolved, name)

    assert [(c.reason_code, c.alert_count) for c in desk.cases()] == [("source_resolved", 2)]
    assert not Alert.objects.exclude(oddities="").exists()
    assert not Alert.objects.filter(original__contains="AKIA").exists()


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("wazuh", {"title": "x", "severity": 3, "all_fields": WAZUH}, ("Root login", "high", "db")),
        ("wazuh", {"hits": {"hits": [{"_source": WAZUH}]}}, ("Root login", "high", "db")),
        ("wazuh", WAZUH | {"rule": {"id": "5", "level": 0}}, ("Wazuh rule 5", "info", "db")),
        (
            "wazuh",
            "_source.Agent.name,_source.rule.description,_source.rule.level,_source.timestamp\n"
            'db,Root login,15,"Mar 2, 2026 @ 11:00:00.000"',
            ("Root login", "critical", "db"),
        ),
        ("generic", {"_index": "i", "_source": {"title": "a", "host": "h"}}, ("a", "medium", "h")),
        (
            "grafana",
            {"commonLabels": {"alertname": "Hot"}, "alerts": [{"labels": {"host": "h"}}]},
            ("Hot", "medium", "h"),
        ),
        (
            "cloudwatch",
            {
                "alarmData": {
                    "alarmName": "Slow",
                    "state": {"value": "ALARM"},
                    "configuration": {
                        "metrics": [{"metricStat": {"metric": {"dimensions": {"QueueName": "q"}}}}]
                    },
                }
            },
            ("Slow", "medium", "q"),
        ),
        (
            "cloudevents",
            {
                "type": "a",
                "source": "s",
                "data_base64": base64.b64encode(b'{"severity": "low"}').decode(),
            },
            ("a", "low", "s"),
        ),
        (
            "cloudevents",
            {"type": "a", "source": "s", "priority": "Critical", "hostname": "h"},
            ("a", "critical", "h"),
        ),
        (
            "splunk",
            {
                "results": [
                    {
                        "search_name": "",
                        "signature": "Sudo",
                        "urgency": "",
                        "severity": "low",
                        "host": "h",
                    }
                ]
            },
            ("Sudo", "low", "h"),
        ),
        (
            "defender",
            DEVICE
            | {"evidence": [{"@odata.type": "#security.kubernetesPodEvidence", "name": "p"}]},
            ("Dropper", "medium", "p"),
        ),
        (
            "guardduty",
            {
                "title": "Chain",
                "service": {"detection": {"sequence": {"endpoints": [{"ip": "10.0.0.1"}]}}},
            },
            ("Chain", "medium", "10.0.0.1"),
        ),
        (
            "sentry",
            {"event": {"title": "Boom", "tags": [{"key": "server_name", "value": "h"}]}},
            ("Boom", "medium", "h"),
        ),
        ("suricata", EVE, ("Scan", "high", "10.0.0.5")),
        ("guardduty", FINDING, ("Probe", "critical", "i-1")),
        ("ocsf", OCSF | {"severity_id": 99, "severity": "Low"}, ("Open port", "low", "db")),
        (
            "splunk",
            {"search_name": None, "sid": "run-1", "result": {"host": "h"}},
            ("run-1", "medium", "h"),
        ),
        (
            "pagerduty",
            {"event_type": "trigger", "description": "Old", "payload": {"source": "h"}},
            ("Old", "medium", "h"),
        ),
        (
            "github",
            [LEAK | {"html_url": "https://github.test/a/b/security/secret-scanning/4"}],
            ("Secret found: aws_key", "high", "a/b"),
        ),
        (
            "cloudwatch",
            {
                "Records": [
                    {
                        "Sns": sns(
                            ALARM
                            | {
                                "NewStateValue": "INSUFFICIENT_DATA",
                                "Trigger": {
                                    "Metrics": [
                                        {
                                            "MetricStat": {
                                                "Metric": {
                                                    "Dimensions": [
                                                        {"name": "QueueName", "value": "q"}
                                                    ]
                                                }
                                            }
                                        }
                                    ]
                                },
                            }
                        )
                    }
                ]
            },
            ("Slow", "info", "q"),
        ),
    ],
)
def test_other_shapes_that_senders_use(name, body, expected):
    (alert,) = read_as(name, body if isinstance(body, str) else json.dumps(body))

    assert (alert.title, alert.severity.label, alert.entities[0].value) == expected
    assert (alert.oddities, alert.is_resolved) == ([], False)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("github", {"zen": "Keep it simple.", "hook": {}}),
        ("suricata", {"event_type": "flow", "timestamp": T1}),
        ("sentry", {"action": "created", "installation": {}, "data": {"comment": "hi"}}),
        ("pagerduty", {"event_action": "acknowledge", "dedup_key": "k"}),
    ],
)
def test_what_the_sender_says_is_no_alert_is_acknowledged(desk, name, body):
    assert desk.send(body, name).items() >= {"accepted": 0, "skipped": 1, "dead_letters": 0}.items()


@pytest.mark.parametrize("name", sorted(set(formats.BUILT_IN) - {"generic"}))
def test_another_senders_body_is_a_dead_letter(desk, name):
    assert desk.post({"unheard": "of"}, name).status_code == 400
    assert DeadLetter.objects.count() == 1


@pytest.mark.parametrize(
    ("name", "firing", "change"),
    [
        ("ocsf", {"finding": {"uid": "u", "title": "a"}, "state_id": 1}, {"state_id": 4}),
        (
            "ocsf",
            {"finding_info_list": [{"uid": "u", "title": "a"}], "status_id": 2},
            {"status_id": 5},
        ),
        ("alertmanager", {"fingerprint": "f", "status": "firing"}, {"status": "resolved"}),
        (
            "cloudwatch",
            {
                "AlarmName": "a",
                "AlarmArn": "arn:aws:cloudwatch:eu-west-1:7:alarm:a",
                "StateValue": "ALARM",
            },
            {"AWSAccountId": "7", "NewStateValue": "OK"},
        ),
    ],
)
def test_rarer_shapes_resolve_and_fire_again(desk, name, firing, change):
    for body, state in (firing, "open"), (firing | change, "closed"), (firing, "open"):
        desk.wait(minutes=5)
        desk.send(body, name)
        assert [case.state for case in desk.cases()] == [state]


def test_a_visitors_cookies_are_not_stored(desk):
    desk.send({"event": EVENT | {"request": {"cookies": [["sid", "hush"]]}}}, "sentry")

    assert "hush" not in Alert.objects.get().original


def test_github_as_a_form_and_cloudevents_in_binary_mode(desk):
    desk.send(urlencode({"payload": json.dumps(OWN["github"])}).encode(), "github")
    headers = {"ce-specversion": "1.0", "ce-type": "caf%C3%A9", "ce-source": "/s", "ce-id": "1"}
    desk.call("cloudevents", "/sources/cloudevents/alerts", b"\xff\x00", headers)

    assert [a.title for a in Alert.objects.order_by("pk")] == ["Secret found: aws_key", "café"]


@pytest.mark.parametrize(
    ("host", "is_link"), [("sns.eu-west-1.amazonaws.com", True), ("sns.test", False)]
)
def test_an_sns_subscription_waits_for_a_person(desk, host, is_link):
    url = f"https://{host}/?Action=ConfirmSubscription"
    body = {
        "Type": "SubscriptionConfirmation",
        "TopicArn": "t",
        "Message": "Hi",
        "SubscribeURL": url,
    }

    assert desk.send(body, "cloudwatch")["accepted"] == 0

    page = desk.browser("sam").get("/sources/cloudwatch/").text
    assert url in page
    assert (f'href="{url}"' in page) == is_link


ODD = [
    None,
    True,
    0,
    -1,
    1e308,
    10**30,
    "",
    "\x00\ud800",
    "x" * 3_000,
    "0001-01-01T00:00:00+14:00",
    "resolved",
]


def any_json(draw, depth=2):
    kind = draw.randrange(4) if depth else 0
    if kind < 2:
        return draw.choice(ODD)
    items = [any_json(draw, depth - 1) for _ in range(draw.randrange(3))]
    return (
        items if kind == 2 else {draw.choice(["", "name", "value", "id"]): each for each in items}
    )


def mutations(value, draw):
    """`value` again for each of its fields at any depth, with any JSON in that field."""
    if isinstance(value, str) and value.startswith('{"'):
        yield from map(json.dumps, mutations(json.loads(value), draw))
    for key in (
        value if isinstance(value, dict) else range(len(value) if isinstance(value, list) else 0)
    ):
        for other in (
            any_json(draw),
            draw.choice([[{}], {"a": []}, 7]),
            *mutations(value[key], draw),
        ):
            changed = copy.copy(value)
            changed[key] = other
            yield changed


@pytest.mark.promise(1)
@pytest.mark.parametrize("name", formats.BUILT_IN)
def test_no_json_in_any_field_gives_a_500_or_is_lost(desk, name, caplog):
    bodies = list(mutations(OWN[name], random.Random(name)))

    for body in bodies:
        letters, reply = DeadLetter.objects.count(), desk.post(body, name)
        assert reply.status_code == 202 or (reply.status_code, DeadLetter.objects.count()) == (
            400,
            letters + 1,
        )
    pipeline.drain()

    assert sum(case.alert_count for case in desk.cases()) == Alert.objects.count() > 0
    assert not [record for record in caplog.records if record.exc_info]


@pytest.mark.promise(1)
def test_no_json_in_any_field_of_a_public_sample_breaks_its_format(desk, caplog):
    for path, sample in public_samples():
        text = path.read_text()
        record = json.loads(text.splitlines()[0] if path.suffix == ".jsonl" else text)
        bodies = list(mutations(record, random.Random(sample["file"])))
        items = read_as(sample["format"], "\n".join(map(json.dumps, bodies)))
        fitting = sum(isinstance(item, Incoming | Skipped) for item in items)
        assert fitting > len(bodies) * 0.8 or not sample["alerts"], sample["file"]
        assert (
            desk.post(
                "\n".join(map(json.dumps, bodies[::10])).encode(), sample["format"]
            ).status_code
            == 202
        )
    assert not [record for record in caplog.records if record.exc_info]


def fragile(record):
    return formats.base.Fields(title=record["what"])


PLUGIN = formats.Format(fragile)


def test_a_package_adds_a_format_whose_faults_cost_one_record(desk, monkeypatch):
    points = EntryPoints([EntryPoint("acme", f"{__name__}:PLUGIN", formats.ENTRY_POINTS)])
    assert "acme" not in formats.format_names()
    monkeypatch.setattr(formats, "entry_points", points.select)
    desk.apply(sources=[{"name": "acme", "format": "acme", "queue": "security"}])

    assert desk.send([{"what": "a"}, {}], "acme") == {
        "accepted": 1,
        "repeats": 0,
        "dead_letters": 1,
    }
    assert "KeyError" in DeadLetter.objects.get().cause

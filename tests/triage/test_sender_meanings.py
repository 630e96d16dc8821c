"""What an alert is about, and whether it is news, where a sender's body could mislead."""

import json

import pytest

from tests.helpers import read_as
from triage import formats

T1, T2, T3 = (f"2026-03-02T11:{minute}:00Z" for minute in (10, 20, 30))
KSM = {"job": "kube-state-metrics", "pod": "mon-kube-state-metrics-5f", "instance": "10.9.0.1:8080"}
NODE = {"job": "node-exporter", "pod": "node-exporter-q7", "instance": "db:9100"}
MANAGER = {"rule": {"description": "a"}, "agent": {"id": "000", "name": "siem"}}
REPO = {"repository": {"full_name": "acme/shop"}, "sender": {}}


@pytest.fixture
def desk(desk):
    desk.apply(sources=[{"name": n, "format": n, "queue": "security"} for n in formats.BUILT_IN])
    return desk


def one(name, body):
    (alert,) = read_as(name, json.dumps(body))
    assert alert.oddities == []
    return alert


def names(name, body):
    return [entity.value for entity in one(name, body).entities]


@pytest.mark.parametrize("name", ["alertmanager", "grafana"])
@pytest.mark.parametrize(
    ("labels", "first"),
    [
        (KSM | {"namespace": "shop", "deployment": "cart"}, ["shop/cart", "10.9.0.1", KSM["pod"]]),
        (KSM | {"namespace": "mon", "exported_namespace": "shop", "job_name": "j"}, ["shop/j"]),
        (KSM | {"exported_pod": "cart-1"}, ["cart-1"]),
        (KSM | {"pod": "node-exporter-q7"}, ["node-exporter-q7"]),
        (KSM | {"node": "n1"}, ["n1"]),
        ({"namespace": "shop", "persistentvolumeclaim": "data", "node": "n1"}, ["shop/data", "n1"]),
        (NODE, ["db", "node-exporter-q7"]),
        ({"deployment": "prod", "instance": "db:9100"}, ["db", "prod"]),
        ({"InstanceId": "i-1"}, ["i-1"]),
        ({"host.name": "web", "service_name": "cart"}, ["web", "cart"]),
    ],
)
def test_labels_lead_with_what_is_affected(name, labels, first):
    body = {"labels": {"alertname": "a", "Severity": "Critical"} | labels}

    assert names(name, body)[: len(first)] == first
    assert one(name, body).severity.label == "critical"


def packet(src, src_port, dest, dest_port, **alert):
    ends = {"src_ip": src, "src_port": src_port, "dest_ip": dest, "dest_port": dest_port}
    return ends | {"alert": {"signature": "a", **alert}}


def alarm(**dimensions):
    pairs = [{"name": name, "value": value} for name, value in dimensions.items()]
    return {"AlarmName": "a", "Trigger": {"Dimensions": pairs}}


@pytest.mark.parametrize(
    ("name", "body", "expected"),
    [
        ("suricata", packet("10.0.0.7", 4000, "10.0.0.53", 53), "10.0.0.7 10.0.0.53"),
        ("suricata", packet("10.0.0.53", 53, "10.0.0.7", 4000), "10.0.0.7 10.0.0.53"),
        ("suricata", packet("8.8.8.8", 4000, "10.0.0.53", 53), "10.0.0.53 8.8.8.8"),
        ("suricata", packet("10.0.0.7", 4000, "10.0.0.9", 445), "10.0.0.9 10.0.0.7"),
        (
            "suricata",
            packet("10.0.0.7", 4000, "10.0.0.9", 80, target={"ip": "10.0.0.7"}),
            "10.0.0.7 10.0.0.9",
        ),
        ("splunk", {"sid": "s", "result": {"dest": "unknown", "host": "h"}}, "h"),
        (
            "splunk",
            {"sid": "s", "result": {"host": "h", "ComputerName": "pc", "Account_Name": ["-", "u"]}},
            "pc h u",
        ),
        ("wazuh", MANAGER | {"predecoder": {"hostname": "fw"}}, "fw siem"),
        ("wazuh", MANAGER | {"data": {"aws": {"userIdentity": {"userName": "u"}}}}, "u siem"),
        (
            "wazuh",
            MANAGER
            | {
                "agent": {"id": "004", "name": "db", "ip": "any"},
                "predecoder": {"hostname": "localhost"},
                "data": {"dstuser": "root(uid=0)"},
            },
            "db localhost root",
        ),
        ("cloudwatch", alarm(ClusterName="prod", ServiceName="cart"), "cart prod"),
        ("cloudwatch", alarm(AutoScalingGroupName="g", ImageId="a", InstanceId="i"), "i g a"),
        ("cloudwatch", alarm(CacheNodeId="0001", CacheClusterId="redis"), "redis 0001"),
        (
            "ocsf",
            {"message": "a", "actor": {"user": {"email_addr": "u@acme.test"}}},
            "u@acme.test",
        ),
        (
            "guardduty",
            {
                "title": "a",
                "service": {"action": {"x": {"remoteIpDetails": {"ipAddressV6": "::5"}}}},
            },
            "::5",
        ),
    ],
)
def test_the_affected_thing_comes_before_its_reporter(name, body, expected):
    assert names(name, body) == expected.split()


def leak(action, at, **more):
    alert = {"number": 4, "secret_type": "key", "created_at": T1, "updated_at": at}
    return {"action": action, "alert": alert | more, **REPO}


@pytest.mark.parametrize(
    ("action", "validity", "state"),
    [
        ("validated", "inactive", "closed"),
        ("assigned", "unknown", "closed"),
        ("validated", "active", "open"),
        ("publicly_leaked", "unknown", "open"),
    ],
)
def test_a_resolved_secret_reopens_only_for_danger(desk, action, validity, state):
    ended = {"resolution": "revoked", "resolved_at": T2}
    desk.send(leak("created", T1), "github")
    assert desk.send(leak("assigned", T2), "github")["repeats"] == 1
    desk.send(leak("resolved", T2, **ended), "github")
    desk.wait(minutes=5)

    desk.send(leak(action, T3, validity=validity, **ended), "github")

    assert [case.state for case in desk.cases()] == [state]


def issue(action, status, last_seen):
    seen = {"firstSeen": T1, "lastSeen": last_seen}
    return {"action": action, "data": {"issue": {"id": "7", "title": "a", "status": status} | seen}}


@pytest.mark.parametrize("action", ["archived", "ignored"])
def test_a_sentry_issue_is_assigned_put_away_and_escalates_in_one_case(desk, action):
    for body, expected in (
        (issue("created", "unresolved", T1), ("open", 1)),
        (issue("assigned", "unresolved", T2), ("open", 1)),
        (issue(action, "ignored", T2), ("open", 1)),
        (issue("unresolved", "unresolved", T3), ("open", 2)),
    ):
        desk.wait(minutes=5)
        desk.send(body, "sentry")
        assert [(case.state, case.alert_count) for case in desk.cases()] == [expected]


@pytest.mark.parametrize(("status", "finding", "incident"), [(3, 0, 0), (4, 1, 1), (5, 0, 1)])
def test_an_ocsf_status_is_read_by_its_class(status, finding, incident):
    info, body = {"uid": "u", "title": "a"}, {"status_id": status}

    assert one("ocsf", body | {"finding_info": info}).is_resolved == finding
    assert one("ocsf", body | {"finding_info_list": [info]}).is_resolved == incident


def scan(status, threats=None):
    detail = {
        "s3ObjectDetails": {"bucketName": "uploads", "objectKey": "cv.pdf"},
        "scanResultDetails": {"scanResultStatus": status, "threats": threats},
    }
    return {"id": "e", "time": T1, "region": "eu-west-1", "detail": detail}


def test_a_malware_scan_alerts_unless_it_is_clean(desk):
    found = one("guardduty", scan("THREATS_FOUND", [{"name": "Worm"}]))

    assert (found.severity.label, found.description, found.link) == ("high", "cv.pdf, Worm", "")
    assert (found.entities[0].value, found.time_as_given) == ("uploads", T1)
    assert one("guardduty", scan("ACCESS_DENIED")).severity.label == "low"
    assert desk.send(scan("NO_THREATS_FOUND"), "guardduty")["skipped"] == 1


def test_a_repository_advisory_is_an_alert():
    advisory = {"ghsa_id": "GHSA-1", "summary": "RCE", "severity": "critical", "created_at": T1}

    alert = one("github", {"action": "reported", "repository_advisory": advisory, **REPO})

    assert (alert.title, alert.severity.label, alert.is_resolved) == ("RCE", "critical", False)


def test_a_change_event_is_skipped_but_a_trigger_with_no_action_fires(desk):
    change = {"summary": "Deployed", "source": "ci"}

    assert desk.send({"payload": change}, "pagerduty")["skipped"] == 1
    assert desk.send({"payload": change | {"severity": "error"}}, "pagerduty")["accepted"] == 1

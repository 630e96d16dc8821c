from itertools import permutations

import pytest

from triage.models import Audit

NEVER = "0001-01-01T00:00:00Z"


def prometheus(desk, began, ended=None, **labels):
    """An Alertmanager body for what began and ended so many minutes ago."""
    alert = {
        "status": "firing" if ended is None else "resolved",
        "labels": {"alertname": "DiskFull", "instance": "web-1:9100", **labels},
        "startsAt": desk.ago(minutes=began),
        "endsAt": NEVER if ended is None else desk.ago(minutes=ended),
    }
    desk.send({"alerts": [alert]}, "prometheus")
    return desk.cases()[-1]


@pytest.mark.promise(3)
def test_resolved_closes_through_the_gate_and_the_audit_draw(desk):
    desk.change_queue(audit_rate=1)
    assert prometheus(desk, 30).state == "open"

    case = prometheus(desk, 30, 10)

    assert (case.state, case.reason_code) == ("closed", "source_resolved")
    assert case.reason == "The source prometheus said it was resolved at 2026-03-02 11:50 UTC."
    assert Audit.objects.get().closer == "source:prometheus"


def test_a_resend_of_what_still_fires_counts_once(desk):
    prometheus(desk, 30)

    assert prometheus(desk, 30).alert_count == 1


def test_a_resolution_finds_its_firing_days_later(desk):
    prometheus(desk, 10 * 24 * 60)
    prometheus(desk, 10 * 24 * 60, 0)

    assert [case.state for case in desk.cases()] == ["closed"]


def test_a_refire_reopens_the_case(desk):
    case = prometheus(desk, 300)
    prometheus(desk, 300, 290)

    assert prometheus(desk, 5) == case
    assert desk.cases()[0].state == "open"
    assert desk.events(case_id=case.pk)[-1] == "case.reopened"


@pytest.mark.parametrize("order", list(permutations([(30, None), (30, 20), (10, None)])))
def test_event_time_decides_whatever_the_order_of_arrival(desk, order):
    for began, ended in order:
        prometheus(desk, began, ended)
    assert [case.state for case in desk.cases()] == ["open"]

    assert prometheus(desk, 10, 5).state == "closed"


def test_a_firing_that_arrives_after_its_resolution_reopens_nothing(desk):
    prometheus(desk, 30, 20)
    prometheus(desk, 30)

    assert [(case.state, case.alert_count) for case in desk.cases()] == [("closed", 2)]


def test_a_case_stays_open_while_any_of_its_series_fires(desk):
    for mount in "/var", "/home", "/srv":
        prometheus(desk, 30, mount=mount)

    assert prometheus(desk, 30, 25, mount="/never-fired").state == "open"
    assert prometheus(desk, 30, 20, mount="/var").state == "open"
    assert prometheus(desk, 30, 15, mount="/srv").state == "open"
    assert prometheus(desk, 30, 10, mount="/home").state == "closed"


def test_it_never_closes_a_flapping_case(desk):
    outcomes = []
    for began in 50, 40, 30:
        prometheus(desk, began)
        case = prometheus(desk, began, began - 5)
        outcomes.append((case.state, case.guard))

    assert outcomes == [("closed", ""), ("closed", ""), ("open", "flapping")]


@pytest.mark.parametrize("guard", ["claimed", "real", "critical_asset"])
def test_it_never_closes_a_case_that_is_claimed_real_or_on_a_critical_asset(desk, guard):
    labels = {"instance": "vault:9100"} if guard == "critical_asset" else {}
    case = prometheus(desk, 30, **labels)
    if guard == "claimed":
        desk.call("ana", f"/cases/{case.pk}/claim", {})
    if guard == "real":
        desk.verdict(case, "real")

    case = prometheus(desk, 30, 10, **labels)

    assert (case.state, case.guard) == ("open", guard)


def test_a_resolution_after_a_verdict_makes_no_new_work(desk):
    desk.verdict(prometheus(desk, 30), "expected")

    prometheus(desk, 30, 10)

    assert [(case.reason_code, case.alert_count) for case in desk.cases()] == [("verdict", 2)]


@pytest.mark.parametrize("ids", [(None, None, None), ("x", "x", "x"), (1, 2, 3)])
def test_a_generic_source_fires_resolves_and_fires_again_with_no_times(desk, ids):
    states = [
        desk.alert(id=id, state=state).state
        for id, state in zip(ids, ["firing", "resolved", "firing"], strict=True)
    ]

    assert (states, len(desk.cases())) == (["open", "closed", "open"], 1)


def test_an_id_alone_resolves_just_what_fired_under_it(desk):
    desk.alert(id="a")
    desk.alert(id="b")

    desk.send({"id": "a", "state": "resolved"})
    assert [case.state for case in desk.cases()] == ["open"]
    desk.send({"id": "b", "state": "resolved"})
    assert [case.state for case in desk.cases()] == ["closed"]


def test_one_source_cannot_resolve_what_another_fired(desk):
    prometheus(desk, 30)

    case = desk.alert("DiskFull", state="resolved")

    assert (case.state, case.alert_count) == ("open", 2)


def test_a_resolution_dated_in_the_future_hides_no_later_firing(desk):
    desk.alert()
    assert desk.alert(state="resolved", time=desk.ago(hours=-3)).state == "closed"
    desk.wait(minutes=10)

    assert desk.alert().state == "open"


@pytest.mark.parametrize("title", ["Disk full", "Disk fine"])
def test_an_id_that_serves_many_hosts_resolves_only_the_one_named(desk, title):
    for host in "k1", "k2":
        desk.alert(host=host, id="check-disk")

    desk.alert(title, host="k1", id="check-disk", state="resolved")

    assert [(c.entity, c.state) for c in desk.cases()] == [("k1", "closed"), ("k2", "open")]


@pytest.mark.parametrize(("resolved_ahead", "fired_ahead"), [(7200, 2), (None, -3)])
def test_clocks_that_disagree_hide_no_refire(desk, resolved_ahead, fired_ahead):
    desk.alert(time=desk.ago(minutes=1))
    desk.alert(state="resolved", time=resolved_ahead and desk.ago(seconds=-resolved_ahead))
    desk.wait(seconds=1)

    assert desk.alert(time=desk.ago(seconds=-fired_ahead)).state == "open"


def test_an_alert_that_resumes_with_its_old_start_is_a_refire(desk):
    prometheus(desk, 30)
    prometheus(desk, 30, 1)
    assert prometheus(desk, 30).state == "closed"

    desk.wait(minutes=5)
    assert prometheus(desk, 35).state == "open"
    desk.wait(minutes=5)
    assert prometheus(desk, 40).alert_count == 3
    assert prometheus(desk, 40, 0.1).state == "closed"


@pytest.mark.parametrize(("verdict", "cases"), [("real", 2), ("noise", 1)])
def test_what_still_fires_after_a_person_resolved_it_comes_back(desk, verdict, cases):
    case = prometheus(desk, 30)
    desk.verdict(case, verdict)
    desk.call("ana", f"/cases/{case.pk}/resolve", {})
    desk.wait(hours=4)

    prometheus(desk, 270)
    prometheus(desk, 270)

    assert [each.alert_count for each in desk.cases()] == [1] * cases

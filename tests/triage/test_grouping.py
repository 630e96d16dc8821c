import random
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from agents import pipeline
from tests.helpers import at_once, rule
from triage import grouping
from triage.signatures import signature


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Disk 91% full", "disk 97.5% full"),
        ("Login from 10.0.0.1:22", "Login from 192.168.1.20:2222"),
        ("Scan from 2001:db8::1", "Scan from fe80::a:b"),
        (
            "Job 123e4567-e89b-12d3-a456-426614174000 failed",
            "Job 00000000-aaaa-bbbb-cccc-ddddeeeeffff failed",
        ),
        ("Commit a1b2c3d broke", "Commit 9fe12aa broke"),
        ("Mail to a@x.test bounced", "Mail to b.c@y.test bounced"),
    ],
)
def test_titles_that_differ_only_in_numbers_ids_or_addresses_share_a_signature(one, other):
    assert signature(one) == signature(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("Site defaced", "Site effaced"), ("Found CVE-2021-44228", "Found CVE-2020-1234")],
)
def test_other_titles_do_not(one, other):
    assert signature(one) != signature(other)


def test_alerts_group_by_signature_entity_and_queue(desk):
    case = desk.alert("Disk 91% full", severity="low")

    assert desk.alert("Disk 97% full", "WEB-1", severity="high") == case
    assert desk.alert("Disk 91% full", "web-2") != case
    assert desk.alert("Disk is gone") != case
    assert desk.alert("Disk 91% full", source="probes") != case
    case.refresh_from_db()
    assert (case.alert_count, case.get_severity_display()) == (2, "high")
    assert case.title == "Disk 97% full"


def test_a_pause_longer_than_the_window_starts_a_new_case(desk):
    desk.send([{"title": "a", "time": desk.ago(minutes=m)} for m in (200, 150, 240, 80)])

    assert [case.alert_count for case in desk.cases()] == [3, 1]


def test_a_case_that_never_pauses_ends_after_a_day(desk):
    desk.send([{"title": "a", "time": desk.ago(minutes=m)} for m in range(3000, 0, -30)])

    assert [case.alert_count for case in desk.cases()] == [49, 49, 2]
    assert max(c.last_seen - c.first_seen for c in desk.cases()) == timedelta(hours=24)


def test_a_case_lists_every_entity_that_it_holds(desk):
    desk.send([{"title": "Scan", "host": "h", "ip": f"10.1.0.{n}"} for n in range(150)])

    assert [len(case.entities) for case in desk.cases()] == [100, 52]


def storm(desk, seed, size=200):
    choose = random.Random(seed)
    return [
        {
            "title": choose.choice("ab"),
            "host": choose.choice("xyz"),
            "time": desk.ago(minutes=3000 - 14 * n + choose.randint(0, 120)),
            "state": "resolved" if choose.random() < 0.1 else "firing",
            "id": choose.choice([None, n, choose.randint(0, 5)]),
        }
        for n in range(size)
    ]


def partition(desk):
    return sorted(sorted(case.alerts.values_list("original", flat=True)) for case in desk.cases())


@pytest.mark.parametrize("seed", range(4))
def test_the_size_of_batches_does_not_change_the_cases(desk, monkeypatch, seed):
    if seed % 2:
        desk.apply(rules=[rule('host != "z"')])
    desk.post(storm(desk, seed, size=120))
    results = []
    for size in 1, 7, 500:
        monkeypatch.setattr(grouping, "BATCH", size)
        monkeypatch.setattr(grouping, "MOST_ALERTS", size)
        with transaction.atomic():
            pipeline.drain()
            results.append((partition(desk), sorted(case.state for case in desk.cases())))
            transaction.set_rollback(True)

    assert results[0] == results[1] == results[2]


def test_a_rule_takes_a_close_over_from_the_source_whichever_came_first(desk):
    desk.apply(rules=[rule("true")])

    assert desk.alert(state="resolved").reason_code == "source_resolved"
    assert desk.alert(time=desk.ago(minutes=5)).reason_code == "rule"


@pytest.mark.parametrize("size", [20, 1_000])
@pytest.mark.parametrize("minutes", [20, 120])
def test_one_senders_backfill_holds_up_no_other(desk, monkeypatch, size, minutes):
    monkeypatch.setattr(grouping, "BATCH", size)
    monkeypatch.setattr(grouping, "MOST_ALERTS", size)
    desk.apply(rules=[rule('title == "Job"')])
    desk.post([{"title": "Job", "time": desk.ago(minutes=minutes * n)} for n in range(39, 0, -1)])
    desk.post({"title": "Breach", "severity": "critical"}, "probes")

    pipeline.step(), pipeline.step()

    assert [case.state for case in desk.cases() if case.title == "Breach"] == ["open"]


def test_nor_does_it_where_a_rule_closes_some_and_others_reopen(desk, monkeypatch):
    desk.apply(rules=[rule('severity == "low"')])
    severities = ["low"] * 9 + ["high"] + ["low"] * 8
    desk.post(
        [
            {"title": title, "severity": severity, "time": desk.ago(minutes=400 - 20 * n)}
            for n, worst in enumerate(severities)
            for title, severity in (("Calm", "low"), ("Worsening", worst))
        ]
    )
    results = []
    for size in 1, 5, 500:
        monkeypatch.setattr(grouping, "BATCH", size)
        with transaction.atomic():
            pipeline.drain()
            results.append(partition(desk))
            transaction.set_rollback(True)

    assert results[0] == results[1] == results[2]


def test_the_number_of_workers_does_not_change_the_cases(committed_desk, monkeypatch):
    desk = committed_desk
    desk.post(storm(desk, seed=1))
    with transaction.atomic():
        pipeline.drain()
        alone = partition(desk)
        transaction.set_rollback(True)
    monkeypatch.setattr(grouping, "BATCH", 10)

    at_once(*[pipeline.drain] * 4)

    assert partition(desk) == alone
    assert all(case.alert_count == case.alerts.count() for case in desk.cases())


def test_more_cases_in_a_batch_cost_no_more_queries(desk):
    desk.apply(rules=[rule('title == "a"')])
    desk.change_queue(audit_rate=1)
    pipeline.drain()
    costs = []
    for hosts in [99], range(2), range(10, 30):
        desk.post([{"title": title, "host": f"h{n}"} for n in hosts for title in "ab"][:30])
        with CaptureQueriesContext(connection) as queries:
            pipeline.drain()
        costs.append(len(queries))

    assert costs[1] == costs[2]

import json
from datetime import UTC, datetime

import pytest

from tests.helpers import read_as
from triage.intake.times import AmbiguousDate, DateOrder, read_time


def read(record, format="alertmanager"):
    return read_as(format, json.dumps(record))


@pytest.mark.parametrize(
    ("labels", "entities"),
    [
        ({"instance": "db-01:9100", "job": "node"}, ["db-01"]),
        ({"instance": "[2001:db8::1]:9100"}, ["2001:db8::1"]),
        ({"instance": "2001:db8::1"}, ["2001:db8::1"]),
        ({"instance": "https://u:p@shop.test:8443/health"}, ["shop.test"]),
        ({"instance": "10.1.1.1:8080", "pod": "api-7f9"}, ["api-7f9", "10.1.1.1"]),
        ({"job": "billing"}, ["billing"]),
        ({}, []),
    ],
)
def test_alertmanager_entities(labels, entities):
    (alert,) = read({"alerts": [{"labels": {"alertname": "Down", **labels}}]})

    assert [entity.value for entity in alert.entities] == entities


def test_alertmanager_says_when_it_left_alerts_out():
    (alert,) = read({"truncatedAlerts": 4, "alerts": [{"labels": {"alertname": "Down"}}]})

    assert "left 4 alerts out" in alert.oddities[0]


@pytest.mark.parametrize(
    ("given", "label"),
    [
        ("Warning", "medium"),
        (" CRIT. ", "critical"),
        ("error", "high"),
        ("Sev-4", "low"),
        (None, "medium"),
    ],
)
def test_severity_words(given, label):
    (alert,) = read({"title": "a", "severity": given}, "generic")

    assert (alert.severity.label, alert.oddities) == (label, [])


def test_only_a_web_address_becomes_a_link():
    links = ["javascript:alert(1)", "https://wiki.test/a"]

    alerts = read([{"title": "a", "link": link} for link in links], "generic")

    assert [alert.link for alert in alerts] == ["", "https://wiki.test/a"]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-14T10:00:00Z",
        "2026-03-14 10:00:00",
        "2026-03-14T15:30:00+0530",
        "2026-03-14T10:00:00.000000001Z",
        "2026/03/14 10:00",
        "1773482400",
        "1773482400.0",
        "1773482400000",
        "1773482400000000000",
        "14/03/2026 10:00",
        "3/14/2026 10:00 AM",
        "14.03.2026 10:00:00",
        "Sat, 14 Mar 2026 10:00:00 GMT",
        "Mar 14, 2026 12:00 GMT+2",
        "2026-03-14 06:00:00.000 EDT",
        "2026-03-14 11:00:00.000 CET",
    ],
)
def test_spellings_of_one_time(text):
    assert read_time(text) == datetime(2026, 3, 14, 10, tzinfo=UTC)


def test_an_ambiguous_date_needs_an_order():
    with pytest.raises(AmbiguousDate):
        read_time("03/04/2026")
    assert read_time("03/04/2026", DateOrder.DAY_FIRST).month == 4
    assert read_time("03/04/2026", DateOrder.MONTH_FIRST).month == 3
    assert read_time("2026/03/04 10:00", DateOrder.DAY_FIRST).month == 3
    assert read_time("3 Apr 2026").month == 4


@pytest.mark.parametrize("text", ["10:00", "March 2026", "46095", "0", "14 Mar 2026 10:00 CST"])
def test_a_time_that_would_need_a_guess_is_not_read(text):
    with pytest.raises(ValueError, match=r"\w"):
        read_time(text)

import pytest

from console import filters
from triage import search
from triage.models import Queue

pytestmark = pytest.mark.by_database


@pytest.mark.parametrize("few", [0, 2_000], ids=["walked", "by id"])
def test_a_filter_finds_the_same_whether_few_cases_pass_it_or_many(desk, monkeypatch, few):
    monkeypatch.setattr(search, "FEW", few)
    first_day = desk.time.now.date()
    desk.verdict(desk.alert("Quick", severity="low"), "noise")
    slow = desk.alert("Slow", severity="critical")
    desk.wait(days=2)
    desk.verdict(slow, "expected")
    desk.call("ana", f"/cases/{desk.alert('Mine', severity='high').pk}/claim", {})
    desk.send({"alerts": [{"labels": {"alertname": "Other"}}]}, "prometheus")

    for name, value, titles in [
        ("severity", "high", "Mine Slow"),
        ("severity", "critical", "Slow"),
        ("source", "prometheus", "Other"),
        ("source", "absent", ""),
        ("entity", "WEB-1", "Mine Quick Slow"),
        ("entity", "absent", ""),
        ("owner", "ana", "Mine"),
        ("owner", "somebody", "Mine"),
        ("owner", "nobody", "Other Quick Slow"),
        ("outcome", "noise", "Quick"),
        ("outcome", "expected", "Slow"),
        ("outcome", "done", ""),
        ("outcome", "waiting", "Mine Other"),
        ("state", "open", "Mine Other"),
        ("took", "1", "Quick"),
        ("took", "6", "Slow"),
        ("until", str(first_day), "Quick Slow"),
        ("since", str(desk.time.now.date()), "Mine Other"),
    ]:
        cases = filters.apply(Queue.objects.get(name="security"), {name: value})
        assert sorted(case.title for case in cases) == titles.split(), (name, value)

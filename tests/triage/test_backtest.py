import pytest
from hypothesis import given
from hypothesis import strategies as st

from triage import backtest, conditions
from triage.models import Queue, Rule

ATOMS = [
    *('title == "a"', 'title != "a"', 'title.startsWith("b")', "title in entities", "true"),
    *('host == "x"', 'host != "x"', "has(fields.k)", 'fields.k == "x"', "size(entities) == 0"),
    *("entities.exists(e, e == title)", 'entities.all(e, e == "x")', "[1].all(n, host == title)"),
    "has(asset.name)",
]
JOINS = ["({0}) && ({1})", "({0}) || ({1})", "!({0})", "({0}) == ({1})", "({0}) ? ({1}) : false"]
CONDITIONS = st.recursive(
    st.sampled_from(ATOMS),
    lambda parts: st.builds(str.format, st.sampled_from(JOINS), parts, parts),
    max_leaves=6,
)


@given(CONDITIONS, st.sampled_from("ab"))
def test_a_title_rules_out_only_what_no_alert_with_it_could_meet(text, title):
    condition = conditions.Condition(text)

    if condition.is_ruled_out({"title": title}):
        for host in "x", "a":
            for fields in {}, {"k": "x"}:
                rest = {"title": title, "host": host, "entities": [host], "fields": fields}
                assert condition.value(conditions.EXAMPLE | rest) is False


@pytest.mark.by_database
@pytest.mark.parametrize(
    ("condition", "hosts"),
    [
        ('title == "Disk 1 full"', {"a", "b"}),
        ('title == "Disk 1 full" && host == "b"', {"b"}),
        ('host == "c" || title == "Fan"', {"c", "d"}),
        ('title != "Fan"', {"a", "b", "c"}),
        ('title == "Disk 2 full"', set()),
    ],
)
def test_it_closes_the_cases_whose_firing_alerts_all_meet_the_condition(desk, condition, hosts):
    desk.alert("Disk 2 full", host="b", state="resolved")
    desk.wait(minutes=1)
    for title, host in zip(["Disk 1 full"] * 3 + ["Disk 2 full", "Fan"], "abccd", strict=True):
        desk.alert(title, host=host)

    result = backtest.run(Rule(queue=Queue.objects.get(name="security"), condition=condition))

    assert {case.entity for case in result.closed} == hosts
    assert not result.errors

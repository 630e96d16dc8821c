import pytest

from agents import pipeline
from common.errors import Invalid
from tests.helpers import config, rule
from triage import conditions


@pytest.mark.parametrize(
    "when",
    [
        'title.lowerAscii().contains("disk") && description.matches("^at \\\\d+")',
        'severity in ["info", "low"] && source == "scripts"',
        'host == "build-1" && ip == "10.1.1.1" && user == ""',
        'entities.exists(e, e.startsWith("10."))',
        'asset.criticality == "low" && asset.owner == "Tools" && asset.listed',
        "has(fields.percent) && fields.percent < 95",
        "time.getHours() == 12",
    ],
)
def test_what_a_condition_can_read(desk, when):
    desk.apply(rules=[rule(when)])

    matching = desk.alert(
        host="build-1", ip="10.1.1.1", severity="low", description="at 91", percent=91
    )
    other = desk.alert("Fan slow", time=desk.ago(hours=3))

    assert (matching.state, other.state) == ("closed", "open")


@pytest.mark.parametrize("order", [("backup", "eve", "backup"), ("eve", "backup", "backup")])
@pytest.mark.parametrize("together", [True, False])
def test_a_rule_must_hold_for_every_alert_of_the_case(desk, order, together):
    desk.apply(rules=[rule('user == "backup"')])
    alerts = [{"title": "Login", "host": "h", "user": user} for user in order]

    for body in [alerts] if together else alerts:
        desk.send(body)

    assert [(case.state, case.alert_count) for case in desk.cases()] == [("open", 3)]


def test_a_worsening_reopens_a_case_that_its_rule_no_longer_covers(desk):
    desk.apply(rules=[rule('severity == "low"')])
    assert desk.alert(severity="low").state == "closed"

    case = desk.alert(severity="critical")

    assert (case.state, case.reason) == ("open", "")
    assert desk.events(case_id=case.pk)[-1] == "case.reopened"


def test_a_changed_rule_is_tried_on_the_earlier_alerts_too(desk):
    desk.apply(rules=[rule('user != ""')])
    desk.alert(user="eve")

    desk.apply(rules=[rule('user == "backup"')])

    assert desk.alert(user="backup").state == "open"


def test_a_pruned_rule_closes_nothing_more(desk):
    desk.apply(rules=[rule("true")])
    desk.alert()
    desk.apply(prune=True, **config())
    pipeline.drain()

    assert desk.alert().state == "open"


@pytest.mark.promise(2)
@pytest.mark.parametrize("when", ['fields.gone != "x"', "fields.n > 3", "fields.n"])
def test_a_condition_that_errors_never_closes(desk, when):
    desk.apply(rules=[rule(when)])

    case = desk.alert(n="text")

    assert case.state == "open"
    assert case.findings.get(agent="matcher").reason == "rule_error"


@pytest.mark.parametrize(
    ("when", "cause"),
    [
        ("title ==", "not valid CEL"),
        ('false && titel == "a"', "no variable 'titel'"),
        ('false && title.has_word("a")', "no function 'has_word'"),
        ('false && asset.importance == "low"', "no asset field 'importance'"),
        ("title", "not true or false"),
        ("severity > 2", "cannot be evaluated"),
        ('title.matches("(")', "cannot be evaluated"),
    ],
)
def test_a_condition_that_could_never_work_is_refused(when, cause):
    with pytest.raises(Invalid, match=cause):
        conditions.check(when)

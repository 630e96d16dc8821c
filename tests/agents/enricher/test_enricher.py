import pytest
from pydantic import ValidationError

from agents.enricher.agent import ENRICHER
from agents.enricher.contract import Enrichment
from triage.assets import AssetFact
from triage.vocabulary import Criticality


def finding(case):
    return case.findings.filter(agent="enricher").latest("pk")


@pytest.mark.parametrize(
    ("entities", "criticality"),
    [
        ({"host": "Build-1", "user": "nobody-listed"}, "low"),
        ({"host": "unlisted"}, "medium"),
        ({"host": None}, "medium"),
        ({"host": "unlisted", "ip": "build-1"}, "medium"),
        ({"host": "build-1.prod.test"}, "medium"),
        ({"host": "build-1", "ip": "10.0.0.9"}, "critical"),
    ],
)
def test_criticality_is_never_guessed_to_be_low(desk, entities, criticality):
    assert desk.alert(**entities).get_criticality_display() == criticality


def test_it_names_the_owner(desk):
    assert (
        "vault is of critical importance, owned by Platform"
        in finding(desk.alert(host="vault")).summary
    )


def test_it_counts_earlier_cases_and_what_people_said(desk):
    assert finding(desk.alert(host="a")).reason == "first_seen"
    desk.verdict(desk.alert(host="a"), "noise")
    desk.verdict(desk.alert(host="b"), "expected")

    seen = finding(desk.alert(host="a"))

    anywhere, here = seen.evidence["history"]["anywhere"], seen.evidence["history"]["here"]
    assert (anywhere["cases"], anywhere["alerts"]) == (2, 3)
    assert (anywhere["verdicts"], here["verdicts"]) == ({"noise": 1, "expected": 1}, {"noise": 1})
    assert "Seen in 2 other cases, 1 of them here" in seen.summary


@pytest.mark.promise(8)
def test_it_finds_what_else_is_happening_on_the_entities_in_its_own_queue(desk):
    desk.alert("Long ago", time=desk.ago(hours=5))
    desk.alert("Elsewhere", "web-2")
    desk.alert("In another queue", source="probes")
    nearby = [desk.alert("Same host"), desk.alert("Same user", "pc-1", user="eve")]

    related = finding(desk.alert(user="Eve")).evidence["related"]

    assert sorted(related) == [case.pk for case in nearby]


def test_a_long_case_does_not_crowd_out_those_related_to_it(desk):
    other = desk.alert("Login", time=desk.ago(hours=23))
    desk.send(
        [
            {"title": "Disk full", "host": "web-1", "time": desk.ago(minutes=30 * n)}
            for n in range(46, -1, -1)
        ]
    )

    assert finding(desk.cases()[-1]).evidence["related"] == [other.pk]


def test_its_contract_refuses_an_unlisted_asset_that_is_low(desk):
    case = desk.alert()
    sound = dict(ENRICHER.answer(ENRICHER.gather([case])[case.pk]))

    with pytest.raises(ValidationError, match="counts as medium"):
        Enrichment(**sound | {"assets": (AssetFact("x", criticality=Criticality.LOW),)})

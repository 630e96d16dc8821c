import pytest

from agents import pipeline
from tests.helpers import rule
from trail.models import Entry
from triage.models import Audit, Case, Queue, Standing


@pytest.fixture
def desk(desk):
    desk.apply(rules=[rule('title.startsWith("Disk")')])
    return desk


@pytest.mark.promise(3)
def test_a_matching_case_closes_with_a_reason_to_read_and_to_count(desk):
    case = desk.alert()

    (listed,) = desk.call("ana", "/cases?state=closed").json()["items"]
    assert listed["reason"] == "Rule known (version 1, sam): Known noise."
    assert Case.objects.filter(reason_code="rule", closer="rule:known").count() == 1
    assert desk.events(case_id=case.pk)[:2] == ["case.started", "case.auto_closed"]


def test_a_rule_closes_only_in_its_own_queue(desk):
    assert desk.alert(source="probes").state == "open"


@pytest.mark.parametrize(
    "entity",
    [
        {"host": "VAULT"},
        {"host": "vault.corp.test:8200"},
        {"ip": "10.0.0.9:22"},
        {"ip": "10.0.0.9"},
    ],
)
def test_a_refusal_records_its_guard(desk, entity):
    case = desk.alert(**entity)

    assert (case.state, case.guard) == ("open", "critical_asset")
    held = Entry.objects.get(case_id=case.pk, event="case.held")
    assert held.sentence == "kept the case open (guard: critical_asset)"
    assert "Rule known" in held.note.text


def test_a_standing_refusal_is_recorded_once(desk):
    for _ in range(3):
        case = desk.alert(host="vault")

    assert desk.events(case_id=case.pk) == ["case.started", "case.held"]


def test_a_rule_written_for_a_critical_asset_closes_on_it(desk):
    desk.apply(rules=[rule('title.startsWith("Disk")', "for-vault", critical_assets=["Vault"])])

    assert desk.alert(host="vault").closer == "rule:for-vault"


def test_a_closed_case_reopens_when_it_reaches_a_critical_asset(desk):
    assert desk.alert().state == "closed"

    case = desk.alert(ip="10.0.0.9")

    assert (case.state, case.guard, case.alert_count) == ("open", "critical_asset", 2)


def test_a_rule_stops_after_its_review_date(desk):
    desk.apply(rules=[rule('title.startsWith("Disk")', review_by="2026-03-02")])
    assert desk.alert().state == "closed"

    desk.wait(days=1)

    assert desk.alert().guard == "rule_overdue"


def test_a_new_rule_closes_what_waits_but_not_what_is_claimed_or_real(desk):
    _, claimed, real = (desk.alert("Fan slow", host) for host in "abc")
    desk.call("ana", f"/cases/{claimed.pk}/claim", {})
    desk.verdict(real, "real")

    desk.apply(rules=[rule('title == "Fan slow"', "fans")])
    pipeline.drain()

    outcomes = [(case.state, case.guard) for case in desk.cases()]
    assert outcomes == [("closed", ""), ("open", "claimed"), ("open", "real")]


def test_after_a_real_verdict_a_rule_stops_closing_the_same_thing_for_a_week(desk):
    desk.apply(rules=[rule("false")])
    real = desk.alert()
    desk.verdict(real, "real")
    desk.call("ana", f"/cases/{real.pk}/resolve", {})
    desk.apply(rules=[rule("true")])

    assert desk.alert().guard == "contradicted"
    assert desk.alert(host="elsewhere").state == "closed"
    desk.wait(days=8)
    assert desk.alert().state == "closed"


@pytest.mark.promise(3)
@pytest.mark.fair_draws
def test_two_percent_of_closes_are_drawn_with_their_chance(desk):
    Standing.objects.create(
        queue=Queue.objects.get(name="security"), closer="rule:known", clean_audits=2
    )

    desk.send([{"title": "Disk full", "host": f"h{n}"} for n in range(3000)])

    # 60 are expected; a fair draw falls outside these bounds less than once in 100,000.
    assert 28 <= Audit.objects.count() <= 98
    assert set(Audit.objects.values_list("chance", "closer")) == {(0.02, "rule:known")}
    assert Entry.objects.filter(event="audit.drawn").count() == Audit.objects.count()


def test_alerts_that_merely_join_write_no_entry(desk):
    case = desk.alert()
    before = desk.events(case_id=case.pk)

    assert desk.alert().alert_count == 2
    assert desk.events(case_id=case.pk) == before


def test_a_case_whose_entities_were_cut_goes_to_a_person(desk):
    case = desk.alert(host=[*(f"h{n}" for n in range(150)), "vault"])

    assert (case.state, case.guard) == ("open", "incomplete")

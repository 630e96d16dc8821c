from dataclasses import replace

import pytest
from django.db import DatabaseError, transaction

from agents import asking, coordinator, pipeline
from agents.enricher.agent import ENRICHER
from agents.matcher.agent import MATCHER
from agents.models import Finding
from tests.helpers import rule
from triage import grouping

pytestmark = pytest.mark.promise(2)


@pytest.fixture
def desk(desk):
    desk.apply(rules=[rule("true")])
    return desk


@pytest.fixture
def enricher_that(monkeypatch):
    def swap(**changes):
        others = [agent for agent in coordinator.AGENTS if agent is not ENRICHER]
        monkeypatch.setattr(coordinator, "AGENTS", [replace(ENRICHER, **changes), *others])

    return swap


def altered(**changes):
    return lambda facts: ENRICHER.answer(facts).model_copy(update=changes)


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"answer": lambda _: 1 / 0}, "crashed"),
        ({"gather": lambda _: 1 / 0}, "crashed"),
        ({"answer": lambda _: "all fine"}, "broken_contract"),
        ({"answer": altered(version=2)}, "broken_contract"),
        ({"answer": altered(status=coordinator.Status.PARTIAL, reason="half")}, "half"),
        ({"gather": lambda _: {}}, None),
    ],
)
def test_a_missing_partial_or_broken_finding_leaves_the_case_to_a_person(
    desk, enricher_that, changes, reason
):
    enricher_that(**changes)

    case = desk.alert()

    assert (case.state, case.guard) == ("open", "incomplete")
    assert case.findings.filter(agent="enricher").values_list("reason", flat=True).first() == reason


def test_one_case_that_breaks_an_agent_costs_the_others_nothing(desk, enricher_that):
    def gather(cases):
        assert all(case.entity != "poison" for case in cases)
        return ENRICHER.gather(cases)

    enricher_that(gather=gather)

    desk.send([{"title": "a", "host": host} for host in ("a", "b", "poison", "c")])

    assert [case.state for case in desk.cases()] == ["closed", "closed", "open", "closed"]


def test_a_batch_that_cannot_be_judged_goes_to_people_and_holds_nothing_up(desk, monkeypatch):
    monkeypatch.setattr(asking, "keep", lambda _: 1 / 0)

    case = desk.alert()

    assert (case.state, case.guard) == ("open", "incomplete")
    assert "case.auto_closed" not in desk.events()


def test_a_case_that_the_agents_are_late_with_goes_to_a_person(desk):
    assert desk.alert(host="grows").state == "closed"
    desk.post([{"title": "Disk full", "host": "grows"}, {"title": "Disk full", "host": "fresh"}])
    grouping.group_batch()
    pipeline.release_late()
    assert [case.state for case in desk.cases()] == ["closed", "new"]

    desk.wait(seconds=61)
    pipeline.release_late()

    assert [(case.state, case.guard) for case in desk.cases()] == [("open", "late")] * 2


@pytest.mark.promise(4)
def test_an_agent_cannot_close_past_the_gate(desk):
    case = desk.alert(host="vault")

    assert MATCHER.answer(MATCHER.gather([case])[case.pk]).closers
    assert case.state == "open"


def test_findings_are_append_only(desk):
    desk.alert()

    with pytest.raises(DatabaseError, match="append-only"), transaction.atomic():
        Finding.objects.update(reason="other")

import pytest

from accounts.models import User
from approvals import deadlines
from tests.helpers import at_once

pytestmark = pytest.mark.promise(5)


@pytest.fixture
def proposal(desk):
    return desk.propose().json()


def test_it_is_approved_only_at_its_quorum_of_different_people(desk, proposal):
    assert desk.decide(proposal, "sam").json()["state"] == "pending"
    assert desk.decide(proposal, "sam").status_code == 409

    approved = desk.decide(proposal, "sue").json()

    assert approved["state"] == "approved"
    assert [(d["user"], d["channel"]) for d in approved["decisions"]] == [
        ("sam", "token"),
        ("sue", "token"),
    ]


def test_one_rejection_settles_it_and_needs_a_reason(desk, proposal):
    desk.decide(proposal, "sam")
    assert desk.decide(proposal, "sue", "reject", reason="").status_code == 422

    rejected = desk.decide(proposal, "sue", "reject", reason="Wrong host").json()

    assert (rejected["state"], rejected["result"]) == ("rejected", "Wrong host")
    assert desk.decide(proposal, "sue").status_code == 409


@pytest.mark.parametrize("name", ["ben", "max", "olga", "robot", "root"])
def test_only_people_that_it_has_reached_may_decide(desk, proposal, name):
    desk.apply(users=[{"name": "robot", "groups": ["supervisors"], "service": True}])
    User.objects.create(username="root", is_superuser=True)

    assert desk.decide(proposal, name).status_code == 403
    assert desk.decide(proposal, name, "reject").status_code == 403


def test_nobody_approves_what_they_proposed(desk):
    assert desk.decide(desk.propose(by="sam").json(), "sam").status_code == 403


@pytest.mark.promise(6)
def test_a_decision_is_bound_to_the_digest_of_that_very_proposal(desk, proposal):
    twin = desk.propose().json()

    assert desk.decide(proposal, "sam", digest=twin["digest"]).status_code == 409
    assert desk.proposal(proposal)["decisions"] == []


def test_silence_escalates_and_then_expires(desk, proposal):
    desk.wait(minutes=59)
    deadlines.sweep()
    assert desk.proposal(proposal)["approver_groups"] == ["supervisors"]

    desk.wait(minutes=1)
    deadlines.sweep()
    deadlines.sweep()
    assert desk.decide(proposal, "max").json()["state"] == "pending"

    desk.wait(hours=4)
    deadlines.sweep()
    assert desk.proposal(proposal)["state"] == "expired"
    assert desk.events(proposal_id=proposal["id"]) == [
        "proposal.proposed",
        "proposal.reminded",
        "proposal.escalated",
        "proposal.approved",
        "proposal.expired",
    ]


def test_escalating_adds_approvers_and_removes_none(desk, proposal):
    desk.wait(hours=1)
    deadlines.sweep()

    desk.decide(proposal, "max")

    assert desk.decide(proposal, "sam").json()["state"] == "approved"


def test_after_an_outage_each_step_still_gets_its_time(desk, proposal):
    desk.wait(days=3)
    deadlines.sweep()
    desk.wait(minutes=239)
    deadlines.sweep()

    assert desk.proposal(proposal)["state"] == "pending"


def test_a_decision_after_the_deadline_is_too_late_even_before_the_sweep(desk, proposal):
    desk.decide(proposal, "sam")
    desk.wait(hours=1)
    deadlines.sweep()
    desk.wait(hours=4)

    assert desk.decide(proposal, "sue").status_code == 409
    assert desk.proposal(proposal)["state"] == "expired"


def test_approvals_at_the_same_moment_both_count(committed_desk):
    desk = committed_desk
    desk.token("sam"), desk.token("sue")
    for _ in range(10):
        proposal = desk.propose().json()

        at_once(*[lambda p=proposal, by=by: desk.decide(p, by) for by in ("sam", "sue", "sam")])

        settled = desk.proposal(proposal)
        assert (settled["state"], len(settled["decisions"])) == ("approved", 2)


def test_of_an_approval_and_a_rejection_at_once_only_one_stands(committed_desk):
    desk = committed_desk
    desk.change_action(approval={"quorum": 1})
    desk.token("sam"), desk.token("sue")
    for _ in range(10):
        proposal = desk.propose().json()

        at_once(
            lambda p=proposal: desk.decide(p, "sam"),
            lambda p=proposal: desk.decide(p, "sue", "reject"),
        )

        settled = desk.proposal(proposal)
        outcome = (settled["state"], [each["decision"] for each in settled["decisions"]])
        assert outcome in [("approved", ["approve"]), ("rejected", ["reject"])]


def test_an_approval_counts_only_while_its_author_may_approve(desk, proposal):
    desk.decide(proposal, "sue")
    desk.apply(users=[{"name": "sue", "groups": ["analysts"]}])
    assert "managers" in desk.proposal(proposal)["approver_groups"]

    assert desk.decide(proposal, "sam").json()["state"] == "pending"

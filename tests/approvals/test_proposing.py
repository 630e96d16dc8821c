import pytest

from approvals.models import Proposal
from tests.helpers import config


def test_a_proposal_shows_its_concrete_effect(desk):
    response = desk.propose(by="deploy-bot")

    assert response.status_code == 201
    proposal = desk.call("deploy-bot", f"/proposals/{response.json()['id']}").json()
    assert (proposal["state"], proposal["decisions"]) == ("pending", [])
    assert proposal["effect"] == "Erase every file on pc-7"


@pytest.mark.parametrize(
    ("changes", "status", "cause"),
    [
        ({"action": "nope\x00"}, 404, "no action"),
        ({"by": "max"}, 403, "may propose"),
        ({"arguments": {}}, 422, "'host' is a required property"),
        ({"arguments": {"host": 7}}, 422, "arguments.host"),
        ({"arguments": {"host": "a", "n": float("nan")}}, 422, "out of range"),
        ({"arguments": {"host": "a" * 200_000}}, 422, "at most"),
        ({"arguments": {"host": "a", "all": True}}, 422, "'all' was unexpected"),
        ({"arguments": []}, 422, "arguments"),
        ({"reason": " "}, 422, "reason"),
        ({"case": 10**30}, 404, "no case"),
    ],
)
def test_a_refusal_names_the_field_or_the_right(desk, changes, status, cause):
    response = desk.propose(**changes)

    assert (response.status_code, cause in response.json()["detail"]) == (status, True)
    assert not Proposal.objects.exists()


@pytest.mark.parametrize(
    ("host", "shown"),
    [
        ("{host.__class__}", "{host.__class__}"),
        ("pc-7\u202e1-cp\nApproved by Sam\x00", "pc-7\\u202e1-cp\\nApproved by Sam\\x00"),
        ("\ud800", "\\ud800"),
    ],
)
def test_an_argument_cannot_disguise_the_effect(desk, host, shown):
    proposal = desk.propose(arguments={"host": host}).json()

    assert proposal["effect"] == f"Erase every file on {shown}"
    assert desk.browser("sam").get(f"/approvals/{proposal['id']}/").status_code == 200


def test_a_schema_is_never_fetched(desk, target):
    desk.change_action(arguments={"properties": {"host": {"$ref": target.url}}})

    assert "outside itself" in desk.propose().json()["detail"]


def test_proposing_from_a_case_claims_it_so_that_it_cannot_close_by_itself(desk):
    case = desk.alert()

    desk.propose(case=case.pk)

    assert desk.alert(state="resolved").guard == "claimed"
    assert "proposal.proposed" in desk.events(case_id=case.pk)


def test_a_proposal_that_too_few_others_could_sign_is_refused(desk):
    desk.change_action(approval={"quorum": 2})

    assert desk.propose(by="sam").status_code == 409
    assert desk.propose(by="ana").json()["approver_groups"] == ["supervisors"]


def test_only_its_proposer_withdraws_a_proposal(desk):
    proposal = desk.propose().json()
    path = f"/proposals/{proposal['id']}/withdraw"

    assert [desk.call(by, path, {}).status_code for by in ("sam", "ana", "ana")] == [403, 200, 409]
    assert desk.decide(proposal, "sam").status_code == 409


@pytest.mark.promise(6)
def test_changing_an_action_voids_what_waits_and_applying_it_unchanged_does_not(desk):
    proposal = desk.propose().json()
    desk.apply(**config())
    assert desk.proposal(proposal)["state"] == "pending"

    desk.change_action(http={"url": "http://127.0.0.1:9000/other"})

    assert desk.proposal(proposal)["state"] == "withdrawn"

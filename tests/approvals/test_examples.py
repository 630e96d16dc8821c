"""The actions of examples/actions.yaml, which also show previews, policies, targets and undoing."""

import pytest
from pytest_django.asserts import assertContains
from ruamel.yaml import YAML

from tests.helpers import ROOT

ORDER = {"total": 431, "currency": "R$", "customer": {"name": "Acme"}, "fetched": 1}


@pytest.fixture
def desk(desk, target, monkeypatch):
    text = (
        (ROOT / "examples/actions.yaml").read_text().replace("https://api.example.com", target.base)
    )
    for name in "FIREWALL_TOKEN", "DIRECTORY_TOKEN", "SHOP_TOKEN":
        monkeypatch.setenv(name, name.lower())
    desk.apply(**YAML(typ="safe").load(text))
    desk.work()
    target.live = dict(ORDER)
    return desk


def block(desk, ip):
    return desk.propose(action="block-address", arguments={"ip": ip}, by="deploy-bot").json()


def refund(desk, order=8842):
    return desk.propose(action="refund-order", arguments={"order": order})


def calls(target):
    return [(call["method"], call["path"]) for call in target.calls]


def test_a_reversible_action_runs_unasked_with_a_notice_and_one_click_undoes_it_once(desk, target):
    proposal = block(desk, "203.0.113.9")
    assert desk.work(proposal)["state"] == "succeeded"
    assert "with no decision" in desk.notices("sue")[-1]
    act = f"/approvals/{proposal['id']}/act/"
    assert desk.call("deploy-bot", f"/proposals/{proposal['id']}/undo", {}).status_code == 403

    clicks = [desk.browser("ana").post(act, {"do": "undo"}).status_code for _ in range(2)]

    assert (clicks, desk.work(proposal)["state"]) == ([302, 409], "undone")
    assert calls(target) == [("PUT", "/blocked/203.0.113.9"), ("DELETE", "/blocked/203.0.113.9")]
    assert target.calls[0]["headers"]["Authorization"] == "Bearer firewall_token"


def test_an_undo_that_fails_can_be_tried_again(desk, target):
    proposal = desk.work(block(desk, "203.0.113.9"))

    for target.status, state in (422, "succeeded"), (200, "undone"):
        desk.call("ana", f"/proposals/{proposal['id']}/undo", {})
        assert desk.work(proposal)["state"] == state


def test_past_its_rate_limit_or_on_our_own_address_it_waits_for_a_person(desk):
    states = [block(desk, f"203.0.113.{n}")["state"] for n in range(21)]
    assert states == ["approved"] * 20 + ["pending"]

    desk.wait(hours=1)

    assert [block(desk, ip)["state"] for ip in ("198.51.100.1", "10.0.0.9")] == [
        "approved",
        "pending",
    ]


def test_disabling_an_account_refuses_tokens(desk, target):
    target.live = {"name": "Eve Adams"}
    proposal = desk.propose(action="disable-account", arguments={"user": "eve"}).json()
    assert proposal["effect"] == "Disable the account of Eve Adams (eve)"
    assert "only in the browser" in desk.decide(proposal, "sam").json()["detail"]

    form = {"do": "approve", "digest": proposal["digest"]}
    page = desk.browser("sam").post(f"/approvals/{proposal['id']}/act/", form, follow=True)

    assertContains(page, "cannot work until it is undone")
    assert desk.work(proposal)["state"] == "succeeded"
    assert (calls(target), target.calls[0]["body"]) == (
        [("PATCH", "/users/eve")],
        {"enabled": False},
    )


def test_a_refund_shows_the_live_order_and_a_large_one_needs_two(desk, target):
    small = refund(desk).json()
    target.live["total"] = 4310.5

    large = refund(desk, 9).json()

    assert (small["effect"], small["quorum"]) == ("Refund order 8842, R$ 431, to Acme", 1)
    assert large["quorum"] == 2
    assert desk.call("ana", f"/proposals/{small['id']}/undo", {}).status_code == 409


@pytest.mark.promise(6)
def test_an_effect_that_changed_goes_back_for_decisions_under_the_policy_it_now_needs(desk, target):
    proposal = refund(desk).json()
    desk.decide(proposal, "sam")
    target.live["total"] = 4310

    changed = desk.work(proposal)

    assert (changed["state"], changed["quorum"], changed["decisions"]) == ("pending", 2, [])
    assert (target.calls, desk.decide(proposal, "sue").status_code) == ([], 409)
    desk.decide(changed, "sam")
    desk.decide(changed, "sue")
    target.live["fetched"] = 2
    assert desk.work(proposal)["state"] == "succeeded"
    assert [call["body"] for call in target.calls] == [{"order": 8842}]


@pytest.mark.parametrize(
    ("live", "status"), [(None, 424), ([], 424), ({"total": 1}, 424), (ORDER | {"total": "1"}, 422)]
)
def test_nothing_is_proposed_on_a_preview_or_a_policy_that_cannot_be_read(
    desk, target, live, status
):
    target.live = live

    assert refund(desk).status_code == status


def test_an_approval_whose_preview_stays_down_lapses(desk, target):
    proposal = refund(desk).json()
    desk.decide(proposal, "sam")
    target.live = None
    assert "HTTP 500" in desk.work(proposal)["result"]

    desk.wait(hours=1)
    target.live = ORDER

    assert (desk.work(proposal)["state"], target.calls) == ("expired", [])


def test_a_second_live_proposal_for_a_target_is_refused_and_an_earlier_run_is_shown(desk):
    first = refund(desk).json()
    assert f"Proposal {first['id']} is for the same target" in refund(desk, 8842.0).json()["detail"]
    other = refund(desk, 1).json()
    edit = {"arguments": {"order": 8842}, "digest": other["digest"]}
    assert desk.call("ana", f"/proposals/{other['id']}/edit", edit).status_code == 409
    desk.decide(first, "sam")
    desk.work()

    second = refund(desk).json()

    assert second["earlier_executions"] == [first["id"]]
    assertContains(
        desk.browser("sam").get(f"/approvals/{second['id']}/"), "on the same target before"
    )


def test_an_edit_does_not_hide_an_earlier_run(desk):
    older, newer = refund(desk, 1).json(), refund(desk, 2).json()
    desk.decide(newer, "sam")
    desk.work()

    edit = {"arguments": {"order": 2}, "digest": older["digest"]}

    assert desk.call("ana", f"/proposals/{older['id']}/edit", edit).json()[
        "earlier_executions"
    ] == [newer["id"]]


def test_a_proposer_who_has_left_the_queue_cannot_undo(desk):
    proposal = desk.work(
        desk.propose(action="block-address", arguments={"ip": "203.0.113.9"}).json()
    )

    desk.apply(users=[{"name": "ana"}])

    assert desk.call("ana", f"/proposals/{proposal['id']}/undo", {}).status_code == 403

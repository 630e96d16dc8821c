from datetime import UTC, datetime

import pytest
from allauth.mfa.totp.internal import auth as totp
from django.core.management import call_command
from pytest_django.asserts import assertContains, assertNotContains

from approvals.models import Decision, Proposal
from tests.helpers import CONFIG

APPROVAL = CONFIG["actions"][0]["approval"]
PASSWORD = "correct horse battery"


def on(proposal, what):
    return f"/proposals/{proposal['id']}/{what}"


def test_a_rejection_goes_back_to_the_proposer_as_data(desk):
    proposal = desk.propose(by="deploy-bot").json()

    desk.decide(proposal, "sam", "reject", reason="Wrong one", alternative={"host": "pc-8"})

    feedback = desk.call("deploy-bot", f"/proposals/{proposal['id']}").json()["feedback"]
    assert (feedback["user"], feedback["reason"], feedback["alternative"]) == (
        "sam",
        "Wrong one",
        {"host": "pc-8"},
    )


def test_a_question_and_its_answer_reach_each_other(desk):
    proposal = desk.propose().json()
    assert desk.call("ben", on(proposal, "comments"), {"text": "a"}).status_code == 403

    desk.call("sam", on(proposal, "comments"), {"text": "Backed up?"})
    desk.call("ana", on(proposal, "comments"), {"text": "Yes"})

    assert [each["text"] for each in desk.work(proposal)["comments"]] == ["Backed up?", "Yes"]
    assert desk.notices("ana")[-1].startswith("sam wrote on")
    assert desk.notices("sam")[-1].startswith("ana wrote on")


@pytest.mark.promise(6)
def test_an_edit_voids_the_signatures_for_good_and_its_editor_cannot_sign(desk):
    first = desk.propose().json()
    desk.decide(first, "sam")
    edit = {"arguments": {"host": "pc-8"}, "digest": first["digest"]}
    assert desk.call("ben", on(first, "edit"), edit).status_code == 403

    second = desk.call("sue", on(first, "edit"), edit).json()

    assert (second["effect"], second["decisions"]) == ("Erase every file on pc-8", [])
    assert (desk.decide(first, "sam").status_code, desk.decide(second, "sue").status_code) == (
        409,
        403,
    )
    back = {"arguments": {"host": "pc-7"}, "digest": second["digest"]}
    third = desk.call("ana", on(first, "edit"), back).json()
    assert (third["decisions"], third["approver_groups"]) == ([], ["supervisors", "managers"])
    assert (
        desk.call("max", on(first, "edit"), edit | {"digest": third["digest"]}).status_code == 409
    )
    assert desk.proposal(first) == third


def test_a_page_that_was_read_before_an_edit_offers_no_approval(desk):
    proposal = desk.propose().json()
    path = f"/approvals/{proposal['id']}/"
    desk.browser("ana").post(f"{path}edit/", {"argument-host": "ceo", "digest": proposal["digest"]})

    pane = desk.browser("sam").get(
        f"{path}?version=0&read={proposal['digest']}", headers={"HX-Request": "true"}
    )

    assertContains(pane, "changed since you opened it")
    assertNotContains(pane, 'value="approve"')


@pytest.mark.parametrize(("host", "quorum"), [("vault", 2), ("unlisted", 1), ("build-1", 0)])
def test_a_policy_can_go_by_the_asset(desk, host, quorum):
    policies = [
        {"when": f'asset.criticality == "{c}"', "quorum": q}
        for c, q in [("critical", 2), ("low", 0)]
    ]
    desk.change_action(
        policies=policies, approval={}, undo={"http": {"url": "http://127.0.0.1:9/"}}
    )

    assert desk.propose(arguments={"host": host}).json()["quorum"] == quorum


@pytest.mark.promise(5)
@pytest.mark.parametrize("name", ["sue", "ana"])
def test_rights_are_checked_again_at_execution(desk, target, name):
    desk.change_action(http={"url": target.url})
    proposal = desk.approved()

    desk.apply(users=[{"name": name, "groups": []}])

    assert (desk.work(proposal)["state"], target.calls) == ("failed", [])


def test_asking_again_under_one_key_gives_one_proposal(desk):
    body, key = (
        {"action": "wipe-laptop", "arguments": {"host": "a"}, "reason": "r"},
        {"Idempotency-Key": "k"},
    )

    ids = [desk.call(by, "/proposals", body, key).json()["id"] for by in ("ana", "ana", "ben")]

    assert ids[0] == ids[1] != ids[2]
    assert (
        desk.call("ana", "/proposals", body | {"arguments": {"host": "b"}}, key).status_code == 422
    )


def test_a_reminder_comes_halfway_to_those_who_have_not_signed(desk):
    desk.decide(desk.work(desk.propose().json()), "sam")

    desk.wait(minutes=30)
    desk.work()
    desk.work()

    asked = "Approval needed: Erase every file on pc-7"
    assert desk.notices("sue") == [asked, "Still waiting: Erase every file on pc-7"]
    assert (desk.notices("sam"), desk.notices("max")) == ([asked], [])


def test_a_step_that_cannot_reach_its_quorum_escalates_at_once(desk):
    waiting = desk.propose().json()
    away = {"away": desk.user("sue").pk, "until": "2026-03-03"}
    assert desk.browser("sam").post("/profile/away/", away).status_code == 403

    desk.browser("sue").post("/profile/away/", away)

    assert "managers" in desk.proposal(waiting)["approver_groups"]
    assert "managers" in desk.propose().json()["approver_groups"]
    desk.wait(days=2)
    assert desk.propose().json()["approver_groups"] == ["supervisors"]


def test_a_proposer_can_escalate_early(desk):
    proposal = desk.propose().json()

    replies = [
        desk.call(by, on(proposal, "escalate"), {}).status_code for by in ("sam", "ana", "ana")
    ]

    assert replies == [403, 200, 409]
    assert desk.decide(proposal, "max").status_code == 201


def test_expiry_returns_the_case_to_its_owner(desk):
    desk.change_action(approval={})
    case = desk.alert()
    desk.verdict(case, "real")
    desk.propose(case=case.pk)
    desk.call("ana", f"/cases/{case.pk}/resolve", {})

    desk.wait(hours=1)
    desk.work()

    case.refresh_from_db()
    assert (case.state, case.verdict, case.claimed_by.username) == ("open", "real", "ana")
    assert "expire" in desk.notices("ana")[-1]


@pytest.mark.promise(5)
def test_a_request_prefills_a_proposal_and_its_requester_is_told_the_outcome(desk, target):
    desk.change_queue(front_desk=True)
    desk.change_action(http={"url": target.url})
    ask = {"text": "Mine was stolen", "action": "wipe-laptop", "arguments": {"host": "pc-9"}}
    made = desk.call("olga", "/requests", ask).json()
    form = desk.browser("ana").get(f"/approvals/new/?case={made['id']}")
    assertContains(form, "Erase every file on pc-9")
    assertContains(form, "Mine was stolen</textarea>")

    desk.work(desk.approved(case=made["id"]))

    told = "The action for your request was carried out."
    assert desk.call("olga", f"/requests/{made['id']}").json()["messages"][0]["text"] == told
    assert desk.notices("olga") == [f"On your request: {told}"]


@pytest.mark.parametrize(
    ("action", "users", "words"),
    [
        ({"approval": APPROVAL | {"quorum": 1}}, [], "the quorum fell from 2 to 1"),
        ({"name": "wipe-2", "approval": {}}, [], "It is new"),
        ({"policies": [{"when": "true"}]}, [], "Its policy changed"),
        ({"undo": {"http": {"url": "http://127.0.0.1:9/"}}}, [], "It declares an undo"),
        ({}, [{"name": "ana", "groups": ["managers"]}, {"name": "sue"}], "New approvers: ana"),
    ],
)
def test_loosening_tells_every_supervisor_even_one_whom_it_removes(desk, action, users, words):
    desk.apply(actions=[CONFIG["actions"][0] | action], users=users)
    desk.work()

    assert all(words in desk.notices(name)[-1] for name in ("sam", "sue"))
    assert desk.notices("olga") == []


@pytest.fixture
def sam(desk, client):
    """Signed in through the real form, at the real time."""
    desk.time.now = datetime.now(UTC)
    user = desk.user("sam")
    user.set_password(PASSWORD)
    user.save()
    client.post("/accounts/login/", {"login": "sam", "password": PASSWORD})
    return client


def approve(browser, proposal):
    """Whether it was taken."""
    form = {"do": "approve", "digest": proposal["digest"]}
    browser.post(f"/approvals/{proposal['id']}/act/", form)
    return Decision.objects.filter(proposal=proposal["id"]).exists()


def test_a_policy_can_ask_for_a_fresh_sign_in(desk, sam):
    desk.change_action(approval={"signed_in_within": "5m"})
    fresh, stale = desk.propose().json(), desk.propose().json()
    assert desk.decide(fresh, "sue").status_code == 403
    assert approve(sam, fresh)

    desk.wait(minutes=6)

    assert not approve(sam, stale)
    assertContains(sam.get(f"/approvals/{stale['id']}/"), "/accounts/confirm/?next=")
    assertContains(sam.get("/accounts/confirm/"), 'type="password"')
    assert desk.decide(stale, "sue", "reject").status_code == 201


def test_a_late_approval_leads_back_to_the_proposal_and_keeps_its_reason(desk, sam):
    desk.change_action(approval={"signed_in_within": "5m"})
    proposal = desk.propose().json()
    path = f"/approvals/{proposal['id']}/"
    form = {"do": "approve", "digest": proposal["digest"], "reason": "Backup <checked>"}
    desk.wait(minutes=6)

    page = sam.post(f"{path}act/", form, follow=True)

    assertContains(page, "Not approved yet")
    assertContains(page, f"/accounts/confirm/?next={path}")
    assertContains(sam.get(f"/accounts/confirm/?next={path}"), f'href="{path}">Cancel')
    assertContains(sam.get(path), "Backup &lt;checked&gt;</textarea>")
    assertNotContains(
        sam.post(f"{path}act/", form | {"do": "comment"}, follow=True), ";</textarea>"
    )


def test_enrolling_from_a_proposal_leads_back_to_it(desk, sam):
    desk.change_action(approval={"second_factor": True})
    path = f"/approvals/{desk.propose().json()['id']}/"
    enrol = f"/accounts/second-factor/totp/activate/?next={path}"
    assertContains(sam.get(path), enrol)
    confirm = sam.get(enrol).url
    assertContains(sam.get(confirm), f'href="{path}">Cancel')
    secret = sam.post(confirm, {"password": PASSWORD}, follow=True).context["form"].secret
    _, now, _ = totp.yield_hotp_counters_from_time()

    code = totp.format_hotp_value(totp.hotp_value(secret, now))
    page = sam.post(enrol, {"code": code}, follow=True)

    assertContains(page, "<h1>Recovery codes")
    assertContains(page, f'href="{path}">Back to where you were')


def test_a_policy_can_ask_for_a_second_factor(desk, sam, django_capture_on_commit_callbacks):
    desk.change_action(approval={"second_factor": True})
    proposal = desk.propose().json()
    assert not approve(sam, proposal)
    sam.post("/accounts/confirm/", {"password": PASSWORD})
    secret = sam.get("/accounts/second-factor/totp/activate/").context["form"].secret
    _, now, _ = (
        totp.format_hotp_value(totp.hotp_value(secret, n))
        for n in totp.yield_hotp_counters_from_time()
    )
    with django_capture_on_commit_callbacks(execute=True):
        sam.post("/accounts/second-factor/totp/activate/", {"code": now})
    assert sam.get("/accounts/second-factor/recovery-codes/").status_code == 200
    sam.post("/accounts/logout/")

    sam.post("/accounts/login/", {"login": "sam", "password": PASSWORD})
    assert sam.get("/approvals/").status_code == 302
    sam.post("/accounts/second-factor/authenticate/", {"code": now})

    assert (approve(sam, proposal), Proposal.objects.get().state) == (True, "approved")
    call_command("invite", "sam", "--reset-second-factor")
    assert desk.events().count("account.second_factor") == 2


@pytest.mark.parametrize("when", ['asset.owner == "Tools"', "!asset.listed"])
def test_naming_one_more_thing_never_lowers_the_quorum(desk, when):
    schema = {"properties": {"host": {}, "note": {}}}
    desk.change_action(policies=[{"when": when, "quorum": 2}], approval={}, arguments=schema)

    assert desk.propose(arguments={"host": "build-1", "note": "x"}).json()["quorum"] == 2


def test_the_edit_form_changes_only_what_was_touched(desk):
    schema = {"properties": {"host": {}, "text": {}, "force": {"type": "boolean", "default": True}}}
    desk.change_action(arguments=schema)
    proposal = desk.propose(arguments={"host": "a", "text": " one\ntwo "}).json()
    browser, path = desk.browser("ana"), f"/approvals/{proposal['id']}/edit/"
    assertContains(browser.get(path), "<textarea")
    assertNotContains(browser.get(path), 'value="true" selected')

    browser.post(
        path, {"argument-host": "b", "argument-text": " one\r\ntwo ", "argument-force": ""}
    )

    assert desk.proposal(proposal)["arguments"] == {"host": "b", "text": " one\ntwo "}

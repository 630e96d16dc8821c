import pytest

from agents import pipeline
from tests.helpers import at_once, rule
from trail.models import Entry


@pytest.mark.promise(7)
@pytest.mark.parametrize("verdict", ["noise", "expected"])
def test_a_verdict_closes_the_case_and_the_trail_says_who_when_and_why(desk, verdict):
    case = desk.alert()

    assert desk.verdict(case, verdict, note="Log rotation").status_code == 200

    assert (case.state, case.reason) == ("closed", f"ana called it {verdict}.")
    entry = Entry.objects.get(event="case.verdict")
    assert (entry.actor_id, entry.at) == (desk.user("ana").pk, desk.time.now)
    assert entry.note.text == "Log rotation"


def test_a_real_case_stays_open_and_owned_until_it_is_resolved(desk):
    case = desk.alert()
    assert desk.call("ana", f"/cases/{case.pk}/resolve", {}).status_code == 409

    desk.verdict(case, "real")

    assert (case.state, case.claimed_by.username) == ("open", "ana")
    assert desk.alert() == case
    assert desk.call("ana", f"/cases/{case.pk}/resolve", {}).json()["state"] == "closed"


def test_what_comes_after_a_verdict_is_judged_afresh(desk):
    case = desk.alert()
    desk.verdict(case, "noise")

    later = desk.alert()

    assert (later != case, later.state) == (True, "open")


def test_a_verdict_covers_only_the_alerts_that_its_author_was_shown(desk):
    case = desk.alert(severity="low")
    shown = case.version
    desk.alert(severity="critical", user="root")

    assert desk.verdict(case, "noise", version=shown).status_code == 200

    pipeline.drain()
    answered, unseen = desk.cases()
    assert (answered.state, answered.alert_count, answered.severity) == ("closed", 1, 1)
    assert (unseen.state, unseen.alert_count, unseen.severity) == ("open", 1, 4)
    assert [len(each.entities) for each in desk.cases()] == [1, 2]


def test_so_does_resolving(desk):
    case = desk.alert()
    desk.verdict(case, "real")
    desk.alert()

    desk.call("ana", f"/cases/{case.pk}/resolve", {"version": case.version})

    pipeline.drain()
    assert [each.state for each in desk.cases()] == ["closed", "open"]


def test_an_unseen_firing_takes_its_resolution_with_it(desk):
    case = desk.alert(id="a")
    shown = case.version
    desk.alert(id="b")
    desk.alert(id="b", state="resolved")

    desk.verdict(case, "noise", version=shown)

    pipeline.drain()
    outcomes = [(each.reason_code, each.alert_count) for each in desk.cases()]
    assert outcomes == [("verdict", 1), ("source_resolved", 2)]


def test_a_repeated_verdict_changes_nothing(desk):
    case = desk.alert()
    shown = case.version

    replies = [desk.verdict(case, "noise", version=shown, note="x") for _ in range(2)]

    assert [reply.status_code for reply in replies] == [200, 200]
    assert desk.events(case_id=case.pk).count("case.verdict") == 1


def test_of_two_people_who_answer_at_once_one_wins_and_the_other_is_told(committed_desk):
    desk = committed_desk
    case = desk.alert()
    path, _ = f"/cases/{case.pk}/verdict", (desk.token("ana"), desk.token("ben"))

    replies = at_once(
        lambda: desk.call("ana", path, {"verdict": "real", "version": case.version}),
        lambda: desk.call("ben", path, {"verdict": "noise", "version": case.version}),
    )

    won, lost = sorted(replies, key=lambda reply: reply.status_code)
    assert (won.status_code, lost.status_code) == (200, 409)
    assert f"called it {won.json()['verdict']}" in lost.json()["detail"]


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ({"verdict": "fine"}, "verdict:"),
        ({}, "verdict:"),
        ({"verdict": "noise", "version": 99}, "version:"),
    ],
)
def test_a_bad_verdict_names_its_field(desk, body, cause):
    response = desk.call("ana", f"/cases/{desk.alert().pk}/verdict", body)

    assert response.status_code == 422
    assert response.json()["detail"].startswith(cause)


@pytest.mark.promise(5)
def test_a_service_account_gives_no_verdict(desk):
    desk.apply(users=[{"name": "robot", "groups": ["analysts"], "service": True}])

    assert desk.verdict(desk.alert(), "noise", by="robot").status_code == 403


def test_a_claim_is_not_taken_by_accident(desk):
    path = f"/cases/{desk.alert().pk}/claim"

    assert [desk.call(name, path, {}).status_code for name in ("ana", "ana", "ben")] == [
        200,
        200,
        409,
    ]


def test_a_case_that_a_person_reopens_is_not_closed_again_by_its_rule(desk):
    desk.apply(rules=[rule("true")])
    case = desk.alert()

    desk.browser("ana").post(f"/cases/{case.pk}/act/", {"do": "reopen"})

    assert (desk.alert().state, desk.alert().guard) == ("open", "claimed")


def test_a_verdict_from_before_someone_elses_claim_is_refused(desk):
    case = desk.alert()
    shown = case.version
    desk.call("ana", f"/cases/{case.pk}/claim", {})

    assert desk.verdict(case, "noise", by="ben", version=shown).status_code == 409
    assert desk.verdict(case, "noise", by="ana", version=shown).status_code == 200


def test_a_released_case_is_judged_again(desk):
    case = desk.alert()
    desk.call("ana", f"/cases/{case.pk}/claim", {})
    desk.alert(state="resolved")

    desk.browser("ana").post(f"/cases/{case.pk}/act/", {"do": "release"})

    pipeline.drain()
    assert desk.cases()[0].reason_code == "source_resolved"


def test_calling_a_resolved_case_real_again_reopens_it(desk):
    case = desk.alert()
    desk.verdict(case, "real")
    assert desk.call("ana", f"/cases/{case.pk}/resolve", b"").status_code == 200

    assert desk.verdict(case, "real").json()["state"] == "open"

"""Slips that the queue's pages must not allow."""

from django.urls import reverse
from pytest_django.asserts import assertContains, assertNotContains

from tests.helpers import CONFIG, rule
from trail.models import Note


def act(desk, name, on, **form):
    reply = desk.browser(name).post(f"/cases/{on.pk}/act/", form, headers={"HX-Request": "true"})
    on.refresh_from_db()
    return reply


def shown(*cases):
    return [f"{case.pk}:{case.version}" for case in cases]


def test_neither_a_row_nor_a_refusal_tells_an_auditing_supervisor_why_it_closed(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true", rationale="Because of the scanner.")])
    case, auto = desk.alert(), "/queues/security/?tab=auto"

    assertContains(desk.browser("ana").get(auto), ">rule</span>")
    assertNotContains(desk.browser("sue").get(auto), ">rule</span>")
    assertNotContains(act(desk, "sue", case, do="claim"), "scanner", status_code=409)


def test_assigning_and_merging_do_not_overwrite_a_claim_made_since(desk):
    case, other = desk.alert(), desk.alert("Port scan")
    version, offer = case.version, shown(case, other)
    assertContains(desk.browser("ana").get(f"/cases/{case.pk}/"), f'value="{offer[0]}"')
    act(desk, "ben", case, do="claim")

    assert act(desk, "ana", case, version=version, **{"assign-to": "sam"}).status_code == 409
    assert act(desk, "ana", case, do="merge", case=offer).status_code == 409
    assert case.claimed_by == desk.user("ben")
    assertContains(desk.browser("ana").get(f"/cases/{other.pk}/"), "someone else has it")


def test_the_offer_says_when_merging_would_make_all_of_them_real(desk):
    case, other, ana = desk.alert(), desk.alert("Port scan"), desk.browser("ana")
    assertNotContains(ana.get(f"/cases/{case.pk}/"), "makes them all real")

    desk.verdict(other, "real", by="ben")

    for each in case, other:
        assertContains(ana.get(f"/cases/{each.pk}/"), "makes them all real")


def test_undoing_ones_verdict_leaves_a_colleagues_that_was_merged_in(desk):
    mine, theirs = desk.alert(severity="high"), desk.alert("Port scan")
    desk.verdict(mine, "real")
    desk.verdict(theirs, "real", by="ben")
    act(desk, "ana", mine, do="merge", case=shown(theirs))

    assert act(desk, "ana", mine, do="undo").status_code == 409
    theirs.refresh_from_db()
    assert theirs.verdict == "real"


def test_a_real_case_moves_with_its_owner_and_never_to_where_nobody_works(desk):
    desk.apply(queues=[CONFIG["queues"][0] | {"name": "second"}, {"name": "empty"}])
    case = desk.alert()
    desk.verdict(case, "real")

    assert act(desk, "ana", case, **{"move-to": "empty"}).status_code == 409
    act(desk, "ana", case, **{"move-to": "second"})

    assert (case.queue.name, case.claimed_by) == ("second", desk.user("ana"))


def test_a_move_from_the_list_of_all_cases_leads_past_a_closed_one(desk):
    desk.apply(queues=[CONFIG["queues"][0] | {"name": "second"}], rules=[rule('host == "known"')])
    waiting, closed, moved = (desk.alert(host=host) for host in ("a", "known", "b"))
    form = {"move-to": "second", "next": f"{closed.pk} {waiting.pk}"}

    response = desk.browser("ana").post(f"/cases/{moved.pk}/act/?tab=all", form)

    assert response.url == f"/cases/{waiting.pk}/?tab=all"


def test_a_late_word_from_an_answered_page_does_not_free_its_readers_next_case(desk):
    first, second, third = (desk.alert(title, title) for title in ("One", "Two", "Three"))
    version = first.version
    act(desk, "ana", first, do="noise")

    desk.browser("ana").post(f"/cases/{first.pk}/watch/", {"version": version})

    assert desk.browser("ben").get("/queues/security/").context["case"] == third != second


def test_calling_the_last_case_real_does_not_say_that_all_is_clear(desk):
    assertContains(act(desk, "ana", desk.alert(), do="real"), "Open, and owned by")


def test_waking_a_case_keeps_the_note(desk):
    case = desk.alert()
    act(desk, "ana", case, snooze="60")
    act(desk, "ana", case, snooze="0", note="The vendor called back")

    assert Note.objects.filter(text="The vendor called back").exists()


def test_an_auditor_is_offered_no_merge(desk):
    desk.apply(users=[{"name": "otto", "auditor": True}])
    desk.alert(), desk.alert("Port scan")

    assertContains(desk.browser("ana").get("/queues/security/batch/"), "Merge 2")
    assertNotContains(desk.browser("otto").get("/queues/security/batch/"), "Merge 2")


def test_a_full_sidebar_can_still_replace_a_view(desk):
    ana = desk.browser("ana")
    for number in range(20):
        ana.post("/queues/security/views/", {"name": number})

    assert ana.post("/queues/security/views/", {"name": "3"}).status_code == 302
    assert ana.post("/queues/security/views/", {"name": "new"}).status_code == 422


def test_a_lead_shows_the_worst_that_it_holds_and_the_dashboard_says_what_it_counts(desk):
    lead, member = desk.alert(severity="low"), desk.alert("Port scan", severity="critical")
    desk.verdict(lead, "real")
    assert (
        desk.call("ana", f"/cases/{lead.pk}/merge", {"cases": [member.pk]}).json()["id"] == lead.pk
    )
    ana = desk.browser("ana")

    assertContains(ana.get(f"/cases/{lead.pk}/"), "holds critical", count=2)  # its row and heading
    assertContains(ana.get(reverse("handover", args=["security"])), "holds critical")
    dashboard = ana.get(reverse("dashboard", args=["security"]))
    assertContains(dashboard, "2 open")
    assertContains(dashboard, "merged and snoozed cases. Without them, the queue lists 1.")

    desk.call("ana", f"/cases/{member.pk}/split-off", {})
    assertNotContains(ana.get(f"/cases/{lead.pk}/"), "holds critical")


def test_the_dashboard_says_how_many_unanswered_audits_widen_its_bound(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true")])
    cases = [desk.alert(), desk.alert("Port scan")]
    sue, path = desk.browser("sue"), reverse("dashboard", args=["security"])
    assertContains(sue.get(path), "2 audits are unanswered")

    for case in cases:
        desk.verdict(case, "noise", by="sue")

    assertNotContains(sue.get(path), "unanswered")

import pytest
from pytest_django.asserts import assertContains, assertNotContains

from tests.helpers import rule, taken_by
from triage.models import Audit


@pytest.fixture
def audit(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true")])
    return desk.alert().audits.get()


def answer(desk, audit, verdict, by="sue"):
    form = {"do": verdict, "version": audit.case.version}
    return desk.browser(by).post(f"/audits/{audit.pk}/answer/", form, follow=True)


def test_the_reason_shows_only_after_the_answer(desk, audit):
    page = desk.browser("sue").get("/audits/")
    assertContains(page, "Disk full")
    assertNotContains(page, "Known noise")

    assertContains(answer(desk, audit, "noise"), "Known noise")

    assert desk.cases()[0].state == "closed"
    assert Audit.objects.values_list("verdict", "answered_by__username").get() == ("noise", "sue")


def test_an_audit_answered_real_reopens_the_case(desk, audit):
    assertContains(answer(desk, audit, "real"), "A miss")

    (case,) = desk.cases()
    assert (case.state, case.verdict, case.reason) == ("open", "real", "")
    assert desk.events(case_id=case.pk)[-4:] == [
        "case.verdict",
        "audit.answered",
        "case.reopened",
        "closing.suspended",
    ]
    assert Audit.objects.get().closer == "rule:known"


def test_a_second_answer_does_not_replace_the_first(desk, audit):
    answer(desk, audit, "real")

    assert answer(desk, audit, "noise", by="sam").status_code == 409
    assert Audit.objects.get().verdict == "real"


def test_audits_are_for_the_queues_supervisors(desk, audit):
    assert answer(desk, audit, "noise", by="ana").status_code == 403
    assert answer(desk, audit, "noise", by="olga").status_code == 404


def test_reopening_is_no_way_round_a_blind_audit(desk, audit):
    path = f"/cases/{audit.case_id}"
    assertNotContains(desk.browser("sue").get(f"{path}/"), 'value="reopen"')

    assertContains(desk.call("sue", f"{path}/reopen", {}), "Answer its audit", status_code=409)

    answer(desk, audit, "expected")
    assert desk.call("sue", f"{path}/reopen", {}).json()["state"] == "open"


def test_no_reply_to_an_auditor_says_why_the_case_closed(desk, audit):
    body = {"text": "Hm", "to": "ana", "minutes": 5, "queue": "security", "cases": [audit.case_id]}
    deeds = "comments claim release undo resolve assign snooze move merge split-off route messages"

    for deed in deeds.split():
        path = f"/cases/{audit.case_id}/{deed}"
        reply = desk.call("sue", path, taken_by(path, body))
        assert reply.status_code in (201, 409), deed
        assert "known" not in reply.text.lower(), deed

"""People see only their queues, through every door."""

import pytest
from django.urls import reverse

from approvals import deadlines
from console.urls import urlpatterns
from tests.helpers import rule
from triage.models import DeadLetter, Rule

pytestmark = pytest.mark.promise(8)
SECRET = "hushhush"


@pytest.fixture
def secrets(desk, claude):
    """One of everything in the security queue, each with the secret word in it."""
    desk.change_queue(audit_rate=1, front_desk=True)
    desk.apply(rules=[rule('title.endsWith("noise")', rationale=SECRET)])
    audit = desk.alert(f"{SECRET} noise").audits.get()
    case = desk.alert(SECRET)
    desk.verdict(case, "real", note=SECRET)
    desk.post(SECRET.encode())
    proposal = desk.propose(case=case.pk, reason=SECRET).json()
    return {
        "queue": "security",
        "arrivals": "security",
        "closing": "security",
        "dashboard": "security",
        "handover": "security",
        "source": "scripts",
        "rule": Rule.objects.get().pk,
        "request": desk.call("ben", "/requests", {"text": SECRET}).json()["id"],
        "case": case.pk,
        "run": desk.call("ana", f"/cases/{case.pk}/investigation", {}).json()["id"],
        "runbook": desk.runbook(f"{SECRET}.md", f"# {SECRET}\n\n{SECRET}").pk,
        "audit": audit.pk,
        "proposal": proposal["id"],
        "letter": DeadLetter.objects.get().pk,
    }


def every_page(secrets):
    for pattern in urlpatterns:
        subject = [secrets[pattern.name.partition("-")[0]]] if pattern.pattern.converters else []
        yield reverse(pattern.name, args=subject), bool(subject)


def test_no_page_shows_or_changes_another_queue(desk, secrets):
    own = desk.alert("Same host, own queue", source="probes")
    own_pages = f"/cases/{own.pk}/", "/sources/probes/", "/sources/probes/mapping/"
    browser, before = desk.browser("olga"), desk.events()
    query = f"?case={secrets['case']}&after={secrets['case']}&like={secrets['case']}"
    query += "&action=wipe-laptop&queue=security&part=investigation"
    query += f"&letter={secrets['letter']}&into=alerts:scripts"

    for path, has_subject in [*every_page(secrets), *((path, False) for path in own_pages)]:
        replies = [browser.get(path, follow=True), browser.get(path + query, follow=True)]
        replies += [
            browser.post(path, {"do": do})
            for do in ("noise", "approve", "dismiss", "test", "retry", "unmap")
        ]
        for reply in replies:
            assert SECRET not in reply.text, path
            assert not has_subject or reply.status_code in (403, 404, 405), path

    assert desk.events() == before
    assert "count-queue" in browser.get("/sidebar/").text
    assert browser.get("/sidebar/").text.count(">1<") == 1


def test_no_page_opens_without_signing_in(client, secrets):
    for path, _ in every_page(secrets):
        for reply in client.get(path), client.post(path):
            assert reply.status_code == 405 or reply.url.startswith("/accounts/login/"), path


@pytest.mark.parametrize("name", ["olga", "max", "deploy-bot"])
def test_the_api_shows_nothing_of_another_queue(desk, secrets, name):
    case, proposal = f"/cases/{secrets['case']}", f"/proposals/{secrets['proposal']}"

    assert desk.call(name, f"/cases?q={SECRET}").json() == {"items": [], "next": None}
    assert desk.call(name, case).status_code == desk.call(name, proposal).status_code == 404
    assert desk.call(name, f"{case}/verdict", {"verdict": "noise"}).status_code in (403, 404)
    assert desk.propose(by=name, case=secrets["case"]).status_code in (403, 404)


def test_an_approver_that_a_proposal_reaches_sees_it_and_its_evidence_and_no_more(desk, secrets):
    desk.alert("A neighbour on the same host")
    browser, path = desk.browser("max"), f"/approvals/{secrets['proposal']}/"
    assert browser.get(path).status_code == 404

    desk.wait(hours=1)
    deadlines.sweep()

    page = browser.get(path).text
    assert f'tabindex="-1">{SECRET}</h2>' in page
    assert "A neighbour" not in page
    assert browser.get(f"/cases/{secrets['case']}/").status_code == 404
    assert SECRET not in browser.get("/trail/").text


def test_a_case_cannot_be_carried_into_another_queue_as_evidence(desk):
    desk.apply(users=[{"name": "ana", "groups": ["analysts", "operators"]}])

    assert desk.propose(case=desk.alert(source="probes").pk).status_code == 422

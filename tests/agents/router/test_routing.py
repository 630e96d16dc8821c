from importlib import import_module
from random import Random

import pytest
from django.apps import apps
from pytest_django.asserts import assertContains, assertNotContains

from agents import pipeline
from agents.router import agent, routing
from tests.helpers import CONFIG, rule
from triage.models import Case, Request, RoutingExample

WORDS = {
    "security": "stolen badge phishing malware intruder".split(),
    "uptime": "outage slow website timeout crashed".split(),
}


@pytest.fixture
def desk(desk, monkeypatch):
    monkeypatch.setattr(agent, "memory", agent.Memory())
    front = {"name": "front", "analysts": ["analysts"], "front_desk": True}
    desk.apply(queues=[front, *(queue | {"takes_requests": True} for queue in CONFIG["queues"])])
    return desk


def ask(desk, text, by="max"):
    made = desk.call(by, "/requests", {"text": text}).json()
    while routing.step():
        pass
    return Case.objects.get(pk=made["id"])


def train(desk, requests):
    random = Random(1)
    for _ in range(requests):
        queue = random.choice(list(WORDS))
        case = ask(desk, "please help " + " ".join(random.sample(WORDS[queue], 3)))
        if case.queue.name == "front":
            desk.call("ana", f"/cases/{case.pk}/route", {"queue": queue})


@pytest.mark.fair_draws
@pytest.mark.any_size
def test_it_learns_to_send_on_what_it_is_sure_of_and_leaves_the_rest_with_its_guesses(desk):
    first = ask(desk, "website outage")
    assert (first.queue.name, first.state, first.findings.get().reason) == (
        "front",
        "open",
        "unlearned",
    )

    train(desk, 320)

    sure = [ask(desk, "please help slow website outage") for _ in range(10)]
    sent = [case for case in sure if case.queue.name == "uptime"]
    assert len(sent) >= 5
    assert all(0 < case.request.chance < 1 for case in sure)
    assert all("drawn at random" in case.request.reason for case in sure if case not in sent)
    assert "request.routed" in desk.events(case_id=sent[0].pk, actor_id=None)
    unsure = ask(desk, "Where can I park my bicycle?")
    assert (unsure.queue.name, unsure.findings.get().reason) == ("front", "unsure")
    assertContains(desk.browser("ana").get(f"/cases/{unsure.pk}/"), "Send to uptime")

    desk.call("olga", f"/cases/{sent[0].pk}/route", {"queue": "security"})
    assert RoutingExample.objects.latest("pk").queue.name == "security"


@pytest.mark.promise(2)
def test_a_router_that_is_broken_or_late_leaves_the_request_to_a_person(desk, monkeypatch):
    late = desk.call("max", "/requests", {"text": "a"}).json()["id"]
    desk.wait(seconds=61)
    pipeline.release_late()
    monkeypatch.setattr(agent, "study", lambda: 1 / 0)
    agent.memory.classifier = object()

    broken = ask(desk, "b")

    assert [(case.queue.name, case.state) for case in desk.cases()] == [("front", "open")] * 2
    assert "in time" in Request.objects.get(pk=late).reason
    assert broken.findings.get().reason == "crashed"


def test_a_request_is_never_closed_as_noise(desk):
    case = ask(desk, "Disk full")
    desk.call("ana", f"/cases/{case.pk}/route", {"queue": "security"})
    desk.apply(rules=[rule("true")])
    pipeline.drain()

    assert desk.verdict(case, "noise").status_code == 409
    assert (case.state, case.guard) == ("open", "")


@pytest.mark.by_database
def test_a_question_counts_for_its_requester_alone_and_only_until_the_request_is_done(desk):
    mine, ana = desk.browser("max"), desk.browser("ana")
    for text in "A chair", "A desk":
        mine.post("/requests/", {"text": text})
    acts = [f"/cases/{case.pk}/act/" for case in desk.cases()]
    for act in acts:
        ana.post(act, {"do": "ask", "message": "Which?"})

    def counted(browser):
        return browser.get("/sidebar/").context["nav"].questions

    assert (counted(mine), counted(ana)) == ("2", "")
    ana.post(acts[0], {"do": "resolve"})
    assert counted(mine) == "1"
    listed = [(made.text, status) for made, status in mine.get("/requests/").context["mine"]]
    assert listed == [("A desk", "waiting_for_you"), ("A chair", "done")]

    # As a desk stored them before this migration.
    Request.objects.update(awaits_requester=True)
    import_module("triage.migrations.0013_requests_by_requester").end_questions(apps, None)
    assert [each.text for each in Request.objects.filter(awaits_requester=True)] == ["A desk"]


@pytest.mark.promise(8)
def test_the_requester_sees_the_status_answers_a_question_and_sees_nothing_else(desk):
    mine = desk.browser("max")
    path = mine.post("/requests/", {"text": "My <b>badge</b> is gone"}).url
    case = desk.cases()[0]
    act, ana = f"/cases/{case.pk}/act/", desk.browser("ana")
    ana.post(act, {"send-to": "security", "note": "Internal remark"})
    ana.post(act, {"do": "ask", "message": "Since when?"})

    page = mine.get(path)

    assertContains(page, "waiting for your answer")
    assertContains(page, "Since when?")
    for hidden in "Internal remark", "security", "ana,", "<b>":
        assertNotContains(page, hidden)
    assert (
        mine.get(f"/cases/{case.pk}/").status_code
        == desk.browser("sam").get(path).status_code
        == 404
    )
    assert desk.call("sam", f"/requests/{case.pk}").status_code == 404

    assert (
        desk.call("max", f"/requests/{case.pk}/messages", {"text": "Monday"}).json()["status"]
        == "received"
    )
    assertContains(ana.get(f"/cases/{case.pk}/"), "Monday")
    ana.post(act, {"do": "resolve"})
    assert desk.call("max", f"/requests/{case.pk}").json()["status"] == "done"
    assert mine.post(path, {"text": "More"}).status_code == 409


def test_sending_it_to_a_queue_that_one_cannot_see_moves_on_to_the_next(desk):
    first, second = ask(desk, "a"), ask(desk, "b")

    reply = desk.browser("ana").post(f"/cases/{first.pk}/act/", {"do": "send", "queue": "uptime"})

    assert reply.url.startswith(f"/cases/{second.pk}/")
    assert desk.call("ana", f"/cases/{second.pk}/route", {"queue": "nowhere"}).status_code == 422
    desk.browser("olga").post(f"/cases/{first.pk}/act/", {"send-to": "front"})
    assert (desk.cases()[0].queue.name, RoutingExample.objects.count()) == ("front", 0)


@pytest.mark.promise(8)
def test_a_request_does_not_carry_a_proposal_into_another_queue(desk):
    case = ask(desk, "a")
    desk.call("ana", f"/cases/{case.pk}/route", {"queue": "security"})
    desk.propose(case=case.pk)

    desk.call("ana", f"/cases/{case.pk}/route", {"queue": "uptime"})

    assertNotContains(desk.browser("olga").get(f"/cases/{case.pk}/"), "Erase every file")


@pytest.mark.promise(5)
def test_nobody_approves_what_they_requested(desk):
    case = ask(desk, "Wipe my laptop", by="sam")
    desk.call("ana", f"/cases/{case.pk}/route", {"queue": "security"})

    proposal = desk.propose(case=case.pk).json()

    assert desk.decide(proposal, "sam").status_code == 403
    assertContains(desk.browser("sue").get(f"/approvals/{proposal['id']}/"), "Wipe my laptop")


def test_a_desk_with_no_front_desk_says_so(desk):
    desk.apply(queues=[{"name": "front"}])

    assert (
        "no queue is its front desk"
        in desk.call("max", "/requests", {"text": "a"}).json()["detail"]
    )

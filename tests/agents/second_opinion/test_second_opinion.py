from agents.router import routing
from tests.claude import call, calls
from triage.models import Case


def opinion(queue):
    said = {"summary": "It is about money.", "confidence": 0.99, "question": "Which trip?"}
    return calls(call("finish", status="answered", queue=queue, **said))


def test_an_unsure_request_gets_advice_and_waits_for_a_person(desk, claude):
    desk.change_queue(front_desk=True)
    desk.apply(queues=[{"name": "finance", "takes_requests": True, "analysts": ["analysts"]}])
    made = desk.call("olga", "/requests", {"text": "Please pay me back"}).json()
    routing.step()
    case = Case.objects.get()
    claude.will(opinion("uptime"), opinion("finance"))

    run = desk.think(case)

    assert "takes requests" in claude.asked[1].result("finish")["data"]
    assert (run.advice, case.queue.name, case.state) == ("finance", "security", "open")
    assert desk.call("olga", f"/requests/{made['id']}").json()["messages"] == []
    browser = desk.browser("ana")
    assert "Send to finance" in browser.get(f"/cases/{case.pk}/").text
    browser.post(f"/cases/{case.pk}/act/", {"send-to": "finance"})
    assert "100%" in browser.get("/agents/").text

import pytest

from tests.claude import call, calls, finish


def reply(words):
    return calls(call("finish", status="answered", summary=words, evidence=[]))


def ask(desk, case, name, question="What else?"):
    path = f"/cases/{case.pk}/advice/?part=conversation"
    assert desk.browser(name).post(path, {"question": question}).status_code == 302
    return desk.think(case)


@pytest.fixture
def case(desk):
    desk.change_queue(investigate_when="false")
    desk.apply(
        users=[{"name": "ben", "groups": ["analysts", "operators"]}],
        queues=[{"name": "uptime", "supervisors": ["operators"], "investigate_when": "false"}],
    )
    desk.alert("Hushhush", source="probes")
    desk.runbook("hush.md", "# Hushhush\n\nRestart it.", queue="uptime", by="olga")
    return desk.alert()


def look_around():
    near = call("related_alerts", entity="web-1", hours=1)
    return calls(near, call("search_runbooks", query="restart"))


@pytest.mark.promise(8)
def test_a_question_is_answered_with_its_askers_rights_and_for_them_alone(desk, claude, case):
    claude.will(look_around(), reply("Nothing."), look_around(), reply("<b>Hushhush</b>"))

    ask(desk, case, "ana")
    run = ask(desk, case, "ben")

    assert "Hushhush" not in claude.asked[1].words
    assert all("Hushhush" in str(each["data"]) for each in claude.asked[3].results[-2:])
    assert "&lt;b&gt;Hushhush" in desk.browser("ben").get(f"/cases/{case.pk}/").text
    for path in f"/cases/{case.pk}/", f"/runs/{run.pk}/", "/agents/", "/trail/":
        assert "Hushhush" not in desk.browser("ana").get(path).text
    assert desk.call("sam", f"/runs/{run.pk}").status_code == 404


@pytest.mark.promise(8)
def test_an_investigation_that_all_will_read_keeps_to_its_queue(desk, claude, case):
    claude.will(look_around(), finish())

    desk.call("ben", f"/cases/{case.pk}/investigation", {})
    desk.think()

    assert "Hushhush" not in claude.asked[1].words


def test_a_queue_that_opted_out_is_not_read_even_for_one_who_works_it(desk, claude, case):
    desk.apply(queues=[{"name": "uptime", "supervisors": ["operators"], "model": False}])
    claude.will(look_around(), reply("Nothing."))

    ask(desk, case, "ben")

    assert "Hushhush" not in claude.asked[1].words


def test_the_conversation_is_kept(desk, claude, case):
    claude.will(reply("The Tools team."), reply("By mail."))

    ask(desk, case, "ana", "Who owns it?")
    ask(desk, case, "ana", "How do I reach them?")

    earlier = claude.asked[1].result("conversation")
    assert earlier["data"] == {"asked": "Who owns it?", "you_said": "The Tools team."}
    assert "id" not in earlier
    page = desk.browser("ana").get(f"/cases/{case.pk}/").text
    assert page.index("The Tools team.") < page.index("How do I reach") < page.index("By mail.")

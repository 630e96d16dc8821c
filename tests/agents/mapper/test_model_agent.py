import json

import pytest
from django.core.management import call_command

from agents import working
from agents.models import Run
from common.errors import Invalid
from tests.claude import Fault, call, calls
from triage.models import Alert, DeadLetter, Queue, Source

PAGE = "/sources/scripts/mapping/"
RECORD = {
    "summary": "Something happened",
    "was": "Disk full",
    "found": [{"n": 1}, {"n": 2}],
    "credentials": {"value": "hunter2-hunter2"},
}


def answer(**mapping):
    lines = [
        {"key": key, "value_json": json.dumps(value), "evidence": "x\nskip: a", "is_guess": False}
        for key, value in mapping.items()
    ]
    return calls(call("finish", status="answered", summary="<b>Better</b>", lines=lines))


def drafted(browser):
    return browser.post(PAGE, {"sample": json.dumps(RECORD), "do": "draft"})


def press(browser, page, do):
    given = page.context
    form = {key: given[key] for key in ("sample", "previewed", "version")}
    return browser.post(PAGE, form | {"mapping": given["text"], "run": given["run"].pk, "do": do})


def finished():
    while working.step():
        pass
    return Run.objects.get()


def test_the_page_does_not_wait_for_the_model_and_a_person_approves(desk, claude):
    sam = desk.browser("sam")
    page = drafted(sam)
    assert ("title: summary" in page.text, "?run=" in page.text, claude.asked) == (True, True, [])
    claude.will(answer(title="was", severity={"field": "found[0].n", "at_least": {"1": "high"}}))

    run = finished()

    assert list(claude.asked[0].tools) == ["finish"]
    assert "hunter2" not in claude.asked[0].words
    assert run.memo == {}
    part = sam.get(PAGE, {"run": run.pk}).text
    assert "Written by a model:</strong> &lt;b&gt;" in part
    assert (f"/runs/{run.pk}/" in part, "hx-trigger" in part) == (True, False)
    assert sam.get(f"/runs/{run.pk}/").status_code == sam.get("/agents/").status_code == 200
    assert desk.browser("sue").get(PAGE, {"run": run.pk}).status_code == 404
    adopted = press(sam, page, "adopt")
    assert Source.objects.get(name="scripts").mapping == ""
    assert press(sam, adopted, "approve").status_code == 302
    desk.send(RECORD)
    assert [(a.title, a.get_severity_display()) for a in Alert.objects.all()] == [
        ("Disk full", "high")
    ]


@pytest.mark.parametrize(
    ("wrong", "cause"),
    [
        ({"skip": "was"}, "key"),
        ({"secrets": ["was"]}, "key"),
        ({"title": "a..b"}, "not JMESPath"),
        ({"time": "absent"}, "found by time"),
        ({"time": "was"}, "fits fewer records"),
        ({"records": "found[?n > `1`]", "title": "n"}, "no filter"),
        ({"state": {"field": "was", "otherwise": "resolved"}}, "count as resolved"),
    ],
)
def test_a_failed_check_is_retried_once_and_then_the_local_draft_stands(desk, claude, wrong, cause):
    sam = desk.browser("sam")
    page = drafted(sam)
    claude.will(*(answer(**{"title": "was"} | wrong) for _ in range(2)))

    assert finished().reason == "failed_check"

    assert cause in claude.asked[1].result("finish")["data"]
    after = press(sam, page, "adopt")
    assert (after.context["text"], "gave no mapping" in after.text) == (page.context["text"], True)


def test_a_queue_with_no_model_sends_nothing(desk, claude, tmp_path):
    Queue.objects.update(uses_model=False)
    (sample := tmp_path / "a.json").write_text(json.dumps(RECORD))

    assert "title: summary" in drafted(desk.browser("sam")).text
    with pytest.raises(Invalid, match="sends nothing to a model"):
        call_command("map", sample, "--model-for=scripts")
    assert not Run.objects.exists()


def test_another_sources_letter_is_no_sample(desk):
    desk.post(RECORD, "prometheus")

    assert desk.browser("sam").get(PAGE, {"letter": DeadLetter.objects.get().pk}).status_code == 404


def test_the_command_asks_the_model_only_when_told_to(desk, claude, tmp_path, capsys):
    (sample := tmp_path / "a.json").write_text(json.dumps(RECORD))
    claude.will(answer(title="absent"), answer(title="was"), Fault(400))

    for options, title in (
        ([], "summary"),
        *((["--model-for=scripts"], t) for t in ("was", "summary")),
    ):
        call_command("map", sample, *options)
        assert f"\ntitle: {title}\n" in capsys.readouterr().out

import threading
import time

from agents import working
from agents.models import Run
from tests.claude import Fault, call, calls, finish, text
from tests.helpers import at_once


def hand(specialist, question="What do you find?"):
    return call("delegate", specialist=specialist, question=question)


def report(asked, tool="case", quote="severity"):
    rows = [asked.cite(tool, quote)]
    return calls(call("finish", status="answered", summary="Found.", evidence=rows, missing=[]))


def test_an_ordinary_case_gets_one_mid_size_agent(desk, claude):
    claude.will(finish())

    assert desk.think(desk.alert(severity="high")).agent == "investigator"
    assert claude.asked[0]["model"] == "claude-sonnet-5-6"
    assert "delegate" not in claude.asked[0].tools


def test_a_specialists_unknown_model_pauses_nobody_else(armed, claude):
    case = armed.alert(host="vault", severity="critical")
    claude.will(calls(hand("historian")), Fault(404), finish())

    run = armed.think(case)

    assert run.reason == "finished"
    assert Run.objects.get(agent="historian").reason == "request_rejected"


def test_a_failed_specialist_does_not_sink_the_rest(armed, claude, reaches_a_person):
    case = armed.alert(host="vault", severity="critical")

    def merge(asked):
        found = next(r["data"] for r in asked.results if "evidence" in r["data"])
        return finish(evidence=found["evidence"])(asked)

    claude.will(
        calls(
            hand("profiler", "Whose is it?"), hand("historian"), {"type": "text", "text": "Psst"}
        ),
        calls(call("asset", name="vault"), call("post_note", note="It is the vault.")),
        lambda asked: report(asked, "asset", "Platform"),
        calls(call("read_notes")),
        text("No.", "refusal"),
        merge,
    )
    for _ in range(3):
        working.step()
    assert Run.objects.get(agent="lead").due_at is None
    assert Run.objects.filter(due_at__isnull=False).count() == 2

    run = armed.think(case)

    models = [asked["model"].split("-")[1] for asked in claude.asked]
    assert models == ["opus", "haiku", "haiku", "haiku", "haiku", "opus"]
    assert "Psst" not in claude.asked[1].words
    assert set(claude.asked[3].tools) >= {"related_alerts", "read_notes"}
    assert "asset" not in claude.asked[3].tools
    notes = claude.asked[4].result("read_notes")["data"]
    assert (notes[0]["note"], notes[1]["summary"]) == ("It is the vault.", "Found.")
    assert (run.status, run.answer["evidence"][0]["quote"]) == ("partial", "Platform")
    assert "The historian gave no answer" in run.answer["missing"][0]
    reaches_a_person(case)


def test_effort_scales_with_the_case_up_to_ten_specialists(desk, claude):
    def greedy(asked):
        if "delegate" not in asked.tools:
            return Fault(400)
        turn = len(asked["messages"])
        more = calls(*(hand("historian", f"Part {turn}.{n}") for n in range(8)))
        return more if turn < 5 else finish()(asked)

    claude.otherwise = greedy
    wide = [f"10.0.1.{n}" for n in range(6)]
    cases = [
        desk.alert("One", severity="critical"),
        desk.alert("Two", "vault", severity="critical", ip=wide),
    ]

    assert [desk.think(case).helpers.count() for case in cases] == [3, 10]


def test_declared_specialists_nest_three_deep_with_no_cycle(desk, claude):
    everyone = ["first", "second", "third"]
    desk.apply(
        agents=[
            {"name": "lead", "delegates": ["first"]},
            *({"name": n, "description": "Digs.", "delegates": everyone} for n in everyone),
        ]
    )
    claude.will(
        calls(hand("first")),
        calls(hand("first"), hand("second")),
        calls(hand("third")),
        report,
        report,
        finish(),
    )

    run = desk.think(desk.alert(severity="critical"))

    assert [each.agent for each in run.team().order_by("pk")] == ["lead", "first", "second"]
    offered = claude.asked[1].tools["delegate"]["input_schema"]["properties"]["specialist"]
    assert offered["enum"] == ["second", "third"]
    assert "delegate" not in claude.asked[2].tools
    assert run.status == "answered"


def test_the_leads_cap_covers_its_specialists(desk, claude):
    desk.apply(agents=[{"name": "lead", "tokens": 2000}])
    claude.will(calls(hand("historian"), hand("profiler")), report)

    run = desk.think(desk.alert(severity="critical"))

    endings = [each.reason for each in run.team().order_by("pk")]
    assert endings == ["spend_cap", "finished", "spend_cap"]


def test_workers_side_by_side_take_each_step_once_and_leave_no_lead_waiting(committed_desk, claude):
    together = threading.Barrier(3, timeout=30)

    def script(asked):
        if "delegate" not in asked.tools:
            together.wait()
            return report(asked)
        if len(asked["messages"]) == 1:
            return calls(hand("historian"), hand("profiler"), hand("librarian"))
        return finish()(asked)

    def work():
        deadline = time.monotonic() + 60
        while not Run.objects.filter(agent="lead", state="ended") and time.monotonic() < deadline:
            if not working.step():
                time.sleep(0.01)

    claude.otherwise, case = script, committed_desk.alert(severity="critical")

    at_once(*[work] * 5)

    assert list(case.runs.values_list("status", flat=True)) == ["answered"] * 4
    assert len(claude.asked) == 5

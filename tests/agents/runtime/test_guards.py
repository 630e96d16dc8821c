from unittest.mock import patch

import pytest
from django.core.management import call_command
from django.db import connection

from agents import roles, working
from agents.investigator import starting
from agents.models import Run, Spend
from agents.runbooks import search
from agents.runtime import loop, model, runs
from agents.runtime.masking import masked
from approvals.models import Proposal
from tests.claude import HANG, Fault, Turn, call, calls, finish, text, thought
from triage.models import Case
from triage.vocabulary import Guard

pytestmark = pytest.mark.promise(2)


def wandering(asked):
    return calls(call("asset", name=f"host-{len(asked['messages'])}"))


def test_the_third_identical_call_ends_the_run_with_what_it_has(armed, claude, reaches_a_person):
    case = armed.alert()
    claude.otherwise = lambda _: calls(call("asset", name="vault"))

    run = armed.think(case)

    assert (run.reason, run.status, len(claude.asked)) == ("loop", "partial", 3)
    assert run.steps.filter(tool="asset").count() == 2
    assert "It had collected" in armed.browser("ana").get(f"/cases/{case.pk}/").text
    reaches_a_person(case)


def prices():
    models = "claude-opus-5-6", "claude-sonnet-5-6", "claude-haiku-5-5"
    return [{"name": name, "input": 10, "output": 100, "cache_read": 1} for name in models]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ({"agents": [{"name": "investigator", "steps": 3}]}, "step_cap"),
        ({"agents": [{"name": "investigator", "tokens": 3000}]}, "spend_cap"),
        ({"agents": [{"name": "investigator", "cost": 0.05}], "prices": prices()}, "spend_cap"),
        ({"budgets": [{"name": "desk", "tokens_a_day": 3000}]}, "daily_cap"),
        ({"budgets": [{"name": "desk", "cost_a_day": 0.05}], "prices": prices()}, "daily_cap"),
    ],
    ids=range(5),
)
def test_each_cap_stops_a_run(armed, claude, reaches_a_person, config, reason):
    armed.apply(**config)
    case = armed.alert()
    claude.otherwise = wandering

    run = armed.think(case)

    assert (run.reason, run.status, len(claude.asked)) == (reason, "partial", 3)
    assert ("your last step" in claude.asked[2].words) == (reason == "step_cap")
    reaches_a_person(case)


def test_a_spent_budget_holds_its_own_queues_until_the_next_day(desk, claude):
    desk.apply(budgets=[{"name": "sec", "queues": ["security"], "tokens_a_day": 1000}])
    claude.otherwise = finish()
    desk.alert("First")
    second, elsewhere = desk.alert("Second"), desk.alert(source="probes")

    assert (desk.think(second), desk.think(elsewhere).reason) == (None, "finished")
    assert desk.call("ana", f"/cases/{second.pk}/investigation", {}).status_code == 409
    desk.wait(days=1)
    assert desk.think(second).reason == "finished"


def test_a_cap_on_cost_needs_prices_and_cached_tokens_have_their_own(desk, claude):
    with pytest.raises(Exception, match="needs the price of claude-haiku"):
        desk.apply(budgets=[{"name": "desk", "cost_a_day": 5}])
    desk.apply(prices=prices())
    usage = {"cache_read_input_tokens": 5000, "cache_creation_input_tokens": 2000}
    claude.will(lambda asked: Turn(finish()(asked).content, usage=usage))

    run = desk.think(desk.alert())

    assert (run.tokens, run.cost) == (8100, pytest.approx(0.01 + 0.01 + 0.005 + 0.02))
    assert Spend.objects.get().cost == run.cost
    assert claude.asked[0]["cache_control"] == claude.asked[0]["system"][0]["cache_control"]
    assert "8,100 tokens" in desk.browser("sam").get("/agents/").text


@pytest.mark.parametrize(
    ("stop_reason", "ending"),
    [
        ("max_tokens", "finished"),
        ("schema_enforcement_failed", "finished"),
        ("refusal", "refused"),
        ("model_context_window_exceeded", "too_long"),
        ("not_yet_invented", "request_rejected"),
    ],
)
def test_the_calls_of_a_turn_that_did_not_end_whole_are_never_run(
    armed, claude, reaches_a_person, stop_reason, ending
):
    case = armed.alert()
    claude.will(lambda asked: Turn(finish(wipe="pc-7")(asked).content, stop_reason), finish())

    assert armed.think(case).reason == ending
    assert not Proposal.objects.exists()
    reaches_a_person(case)


@pytest.mark.parametrize("stop_reason", ["end_turn", "stop_sequence"])
def test_only_an_explicit_finish_is_an_answer(armed, claude, reaches_a_person, stop_reason):
    case = armed.alert()
    claude.will(text(" ", stop_reason), text("It is noise. Close it.", stop_reason))

    assert armed.think(case).reason == "failed_check"
    reaches_a_person(case)


def test_a_paused_turn_and_its_thinking_are_sent_back_as_they_came(desk, claude):
    words = {"type": "text", "text": "So far"}
    claude.will(lambda asked: Turn([thought(asked), words], "pause_turn"), finish())

    assert desk.think(desk.alert()).reason == "finished"
    assert claude.asked[1]["messages"][-1]["content"] == [thought(claude.asked[0]), words]


def test_thinking_is_left_out_once_the_tools_that_it_was_bound_to_change(desk, claude):
    tools = [{"name": f"t{n}", "description": "A sum.", "calculate": "input.n"} for n in range(15)]
    desk.apply(tools=[tool | {"input": {"type": "object"}} for tool in tools])
    claude.will(
        lambda asked: calls(thought(asked), call("pick_tools", names=["t1"])),
        lambda asked: calls(thought(asked), call("t1")),
        finish(),
    )

    assert desk.think(desk.alert()).reason == "finished"
    assert [asked.words.count("Hm.") for asked in claude.asked] == [0, 0, 1]


def test_a_case_that_cannot_be_started_holds_up_no_other(
    armed, claude, reaches_a_person, monkeypatch
):
    bad, good = armed.alert("Bad", severity="high"), armed.alert("Good")
    monkeypatch.setattr(search, "for_case", lambda case: 1 / 0 if case == bad else None)
    claude.will(finish())

    assert (armed.think(good).reason, armed.think(bad)) == ("finished", None)
    monkeypatch.undo()
    reaches_a_person(bad)


def before_the_lock(monkeypatch, change):
    """Lets `change` happen once, while a run's opening is being put together."""
    changes = [change]

    def for_case(case):
        while changes:
            changes.pop()()

    monkeypatch.setattr(search, "for_case", for_case)


def test_a_run_is_told_of_an_alert_that_came_while_it_was_being_started(desk, claude, monkeypatch):
    case = desk.alert()
    before_the_lock(monkeypatch, lambda: desk.alert(description="And again"))
    claude.will(finish())

    assert desk.think(case).reason == "finished"
    assert claude.asked[0].result("case")["data"]["alerts"] == 2


def test_a_case_that_is_answered_while_it_is_being_started_gets_no_run(desk, claude, monkeypatch):
    case = desk.alert()
    before_the_lock(monkeypatch, lambda: desk.verdict(case, "noise"))

    assert desk.think(case) is None


def test_a_trigger_that_is_narrowed_meanwhile_starts_no_run(desk, claude, monkeypatch):
    case = desk.alert()
    before_the_lock(monkeypatch, lambda: desk.change_queue(investigate_when="false"))

    assert desk.think(case) is None


def test_a_fault_of_the_whole_desk_costs_no_case_its_run(desk, claude, monkeypatch):
    case = desk.alert()
    claude.will(finish())
    with patch.object(roles, "cast", side_effect=KeyError), pytest.raises(KeyError):
        working.step()

    assert desk.think(case).reason == "finished"


def test_a_case_waits_if_another_takes_the_last_place_meanwhile(desk, claude, monkeypatch):
    first, asked_for = desk.alert("One", severity="high"), desk.alert("Two")
    monkeypatch.setattr(starting, "AT_ONCE", 1)
    before_the_lock(monkeypatch, lambda: working.investigate(asked_for.pk, actor=desk.user("ana")))
    claude.otherwise = finish()

    working.step()

    assert Run.objects.get().case == asked_for
    assert desk.think(first).reason == "finished"


@pytest.mark.any_size
@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL plans by a table's size.")
def test_an_idle_sweep_reads_only_the_cases_that_changed(desk):
    assert "case_changed" in starting.changed([desk.alert().queue_id]).order_by().explain()


@pytest.mark.parametrize("status", [429, 529])
def test_retry_after_pauses_every_run_and_holds_no_worker(desk, claude, status):
    first, second = desk.alert("One"), desk.alert("Two")
    claude.will(Fault(status, {"retry-after": "40"}), finish(), finish())

    desk.think()
    desk.wait(seconds=39)
    desk.think()
    assert len(claude.asked) == 1
    assert "cannot be reached" in desk.browser("ana").get(f"/cases/{first.pk}/").text
    assert "resume" in desk.browser("sam").get("/agents/").text
    desk.wait(seconds=1)
    assert [desk.think(case).reason for case in (first, second)] == ["finished", "finished"]


def test_an_outage_ends_the_run_and_delays_no_case(armed, claude, reaches_a_person):
    armed.apply(agents=[{"name": "investigator", "timeout": "1s"}])
    case = armed.alert()
    claude.will(HANG, Fault(500), Fault(529), Fault(200), Fault(503))

    for _ in range(5):
        run = armed.think(case)
        reaches_a_person(case)
        armed.wait(minutes=2)

    assert (run.reason, run.status, len(claude.asked)) == ("model_unavailable", "abstained", 5)


def test_a_call_that_times_out_counts_against_the_day(desk, claude):
    desk.apply(
        agents=[{"name": "investigator", "timeout": "1s"}],
        budgets=[{"name": "all", "tokens_a_day": model.MAX_TOKENS}],
    )
    case = desk.alert()
    claude.will(HANG)

    desk.think()
    desk.wait(minutes=2)

    assert (desk.think(case).reason, len(claude.asked)) == ("daily_cap", 1)


def test_a_wrong_key_does_not_use_up_the_queue(desk, claude, settings):
    settings.MODEL_KEY = "another dummy"
    desk.alert("One"), desk.alert("Two")

    desk.think()

    assert list(Run.objects.values_list("reason", flat=True)) == ["request_rejected"]
    assert "401" in model.pause().cause


class Killed(BaseException):
    pass


def test_a_crash_after_proposing_repeats_no_step_and_no_proposal(
    armed, claude, target, reaches_a_person, monkeypatch
):
    armed.apply(tools=[{"name": "geo", "description": "Where?", "http": {"url": target.base}}])
    target.live, case = {"country": "Chile"}, armed.alert()
    claude.will(calls(call("geo")), finish(wipe="pc-7", cite=("geo", "Chile")))
    with monkeypatch.context() as patch:
        patch.setattr(runs, "finish", lambda *_: (_ for _ in ()).throw(Killed))
        with pytest.raises(Killed):
            armed.think()

    assert armed.think(case).is_working
    armed.wait(seconds=21)
    run = armed.think(case)

    assert (run.state, run.proposal) == ("waiting", Proposal.objects.get())
    assert (len(claude.asked), len(target.reads)) == (2, 1)
    reaches_a_person(case)


def test_a_run_that_always_crashes_is_given_up(armed, claude, reaches_a_person, monkeypatch):
    case = armed.alert()
    monkeypatch.setattr(loop, "_turn", lambda *_: 1 / 0)

    for _ in range(7):
        run = armed.think(case)
        armed.wait(seconds=5)

    assert run.reason == "crashed"
    reaches_a_person(case)


def test_a_worker_that_was_given_up_on_can_write_nothing(desk, claude):
    desk.alert()
    working.step()
    slow = runs.take_next()
    assert runs.take_next() is None
    desk.wait(seconds=11)
    assert runs.take_next() == slow

    with pytest.raises(runs.Lost):
        runs.record(slow)


def test_a_run_stops_when_its_case_is_answered(desk, claude):
    case = desk.alert()
    working.step()
    desk.verdict(case, "noise")

    assert (desk.think(case).reason, claude.asked) == ("moot", [])


SECRETS = [
    {"password": "hunter2x"},
    {"nested": [{"apiKey": "hunter2x"}]},
    {"headers": [{"name": "Authorization", "value": "hunter2x"}]},
    'curl -H "Authorization: Bearer hunter2x" x',
    "curl -u bob:hunter2x https://x",
    "postgres://bob:hunter2x@db/app",
    "DB_PASSWORD=hunter2x ./run",
    "login --password hunter2x now",
    "Authorization=Bearer hunter2x",
    "password    = hunter2x",
    "'password' => 'hunter2x'",
    "<wsse:Password>hunter2x</wsse:Password>",
    "Connect-Db -Password hunter2x",
    {"Key": "db_password", "Value": "hunter2x"},
    "mysql -u root -phunter2x",
    '{"client_secret": "two hunter2x"}',
    "/cb?a=1&access_token=hunter2x&b=2",
    "-----BEGIN RSA PRIVATE KEY-----\nhunter2x",
    "ghp_hunter2x0123456789abcdef",
    "eyJhbGciOiJI.hunter2x.c2ln",
]


def test_secrets_are_masked_and_ordinary_words_are_not():
    for secret in SECRETS:
        assert "hunter2x" not in str(masked(secret)), secret
    for plain in "Failed password for bob", "Basic authentication failed", {"tokens_used": 5}:
        assert masked(plain) == plain
    for plain in "bob : PWD=/home/bob ; USER=root", {"has_password": True}, "Bad-password alarm":
        assert masked(plain) == plain


def test_only_so_much_of_a_huge_or_deep_value_is_read():
    deep = []
    for _ in range(5_000):
        deep = [deep]
    for value in deep, "-" * 10**6, ["word"] * 10**6, dict.fromkeys(map(str, range(10**5)), "x"):
        assert len(str(masked(value))) < 200_000


def test_nothing_secret_or_unstorable_is_sent_or_kept(desk, claude, monkeypatch):
    monkeypatch.setenv("CMDB_TOKEN", "hunter2x-of-ours")
    case = desk.alert("Leak \ud800 hunter2x-of-ours", description="pwd: hunter2x", more=SECRETS)
    claude.will(finish(summary="Nul \x00 and half \ud800"))

    run = desk.think(case)

    assert run.reason == "finished"
    assert "hunter2x" not in claude.asked[0].words
    assert not run.steps.filter(content_json__contains="hunter2x").exists()


def test_eval_scores_past_verdicts_unseen_and_changes_nothing(armed, claude, capsys, monkeypatch):
    monkeypatch.setattr("watchdesk.schema.ensure", lambda: None)
    for verdict in "noise", "real", "noise":
        armed.teach(verdict=verdict)
    Case.objects.filter(verdict="real").update(guard=Guard.REAL)
    seen, before = [], armed.events()

    def always_noise(asked):
        if len(asked["messages"]) == 1:
            return calls(call("similar_cases"))
        found = asked.result("similar_cases")["data"]
        seen.append(len(found["cases"]) if isinstance(found, dict) else 0)
        assert "verdict_of_a_person" not in asked.result("case")["data"]
        assert Guard.REAL.label not in asked.words
        return finish("noise")(asked)

    claude.otherwise = always_noise
    call_command("eval", "--model", "claude-haiku-5-5")

    report = capsys.readouterr().out
    assert "Agreed with people: 2 of 3." in report
    assert "Real cases called harmless: 1 of 1." in report
    assert sorted(seen) == [0, 1, 2]
    assert {asked["model"] for asked in claude.asked} == {"claude-haiku-5-5"}
    assert armed.events() == before

import socket
import subprocess
import sys
import threading
from datetime import timedelta

import pytest

from accounts.models import User
from agents import pipeline, working
from agents.models import Slot
from agents.tools import lookups, outside
from approvals.models import Proposal
from common import clock
from tests.claude import call, calls, finish
from tests.helpers import ROOT, at_once, rule
from tests.live.desk import eventually, free_port
from triage.models import Lookup

SERVER = [sys.executable, str(ROOT / "tests/mcp_target.py")]


def geo(target, **more):
    http = {"url": f"{target.base}/ip/{{ip}}"} | more.pop("http", {})
    return {"name": "geo", "description": "Where is this address?", "http": http} | more


def use(desk, claude, *blocks):
    """What the model is told for each of its calls."""
    claude.will(calls(*blocks), finish())
    desk.think(desk.alert(f"Case {chr(97 + len(claude.asked))}"))
    return claude.asked[-1].results[-len(blocks) :]


def test_an_http_tool_has_its_own_credential_and_carries_the_asker(
    desk, claude, target, monkeypatch
):
    monkeypatch.setenv("GEO", "its-own")
    desk.apply(tools=[geo(target, http={"token_env": "GEO"})])
    desk.change_queue(investigate_when="false")
    target.live, case = {"echo": "its-own"}, desk.alert()
    claude.will(calls(call("geo", ip="a/b?c")), finish())

    desk.call("ana", f"/cases/{case.pk}/investigation", {})
    desk.think()

    assert target.reads == ["/ip/a%2Fb%3Fc"]
    headers = target.read_headers[0]
    assert (headers["Authorization"], headers["X-Watchdesk-User"]) == ("Bearer its-own", "ana")
    assert claude.asked[1].result("geo")["data"] == {"echo": "[token]"}


@pytest.mark.parametrize(
    ("status", "live", "is_error", "says"),
    [
        (404, {}, False, "No results"),
        (200, [], False, "No results"),
        (500, {}, True, "HTTP 500"),
        (200, {"city": "Lima"}, True, "does not fit its schema"),
        (200, {"country": "x" * 50_000}, False, "Only 12,000 of 50,0"),
    ],
    ids=range(5),
)
def test_nothing_found_an_error_and_too_much_are_told_apart(
    desk, claude, target, status, live, is_error, says
):
    desk.apply(tools=[geo(target, output={"type": "object", "required": ["country"]})])
    target.read_status, target.live = status, live

    (result,) = use(desk, claude, call("geo", ip="10.0.0.1"))

    assert (result["is_error"], says in str(result)) == (is_error, True)
    assert len(str(result)) < 12_500


def test_bad_arguments_and_a_slow_tool_are_errors(desk, claude, target):
    desk.apply(tools=[geo(target, http={"timeout": "1s"})])
    target.on_read = lambda: target.released.wait(30)

    results = use(desk, claude, call("geo", ip=".."), call("geo"), call("geo", ip="1.1.1.1"))

    assert [each["is_error"] for each in results] == [True] * 3
    assert target.reads == ["/ip/1.1.1.1"]


def test_parallel_calls_run_side_by_side(desk, claude, target):
    desk.apply(tools=[geo(target)])
    target.live, target.on_read = {"ok": True}, threading.Barrier(3, timeout=5).wait

    results = use(desk, claude, *(call("geo", ip=str(n)) for n in range(3)))

    assert [each["data"] for each in results] == [{"ok": True}] * 3


def test_the_concurrency_limit_holds_across_workers(committed_desk, target):
    desk, inside, most = committed_desk, [], []
    desk.apply(tools=[geo(target, concurrency=2, lookup={"entity": "ip"})])
    desk.alert(ip=[f"10.0.0.{n}" for n in range(5)])

    def read():
        inside.append(1)
        most.append(len(inside))
        threading.Event().wait(0.2)
        inside.pop()

    target.on_read = read
    while Lookup.objects.filter(due_at__isnull=False).exists():
        at_once(*[lambda: [lookups.fetch_next() for _ in range(3)]] * 5)
        desk.wait(seconds=1)

    assert (max(most), len(target.reads)) == (2, 5)


def test_a_calculation_is_a_tool(desk, claude):
    schema = {"properties": {"bytes": {"type": "integer"}}, "required": ["bytes"]}
    tool = {"description": "Too much?", "calculate": "input.bytes > 1000", "input": schema}
    desk.apply(tools=[tool | {"name": "is_large"}])

    assert use(desk, claude, call("is_large", bytes=5))[0]["data"] == {"value": False}


def test_a_run_sees_only_what_its_queue_may_use_and_a_switch_holds_at_once(desk, claude, target):
    others = [geo(target, name="up", queues=["uptime"]), geo(target, name="hr", groups=["x"])]
    desk.apply(tools=[geo(target), *others])
    User.objects.filter(username="max").update(is_superuser=True)
    assert desk.browser("sam").post("/agents/switch/", {"off": "geo"}).status_code == 403
    case = desk.alert()
    claude.will(calls(call("geo", ip="1"), call("up", ip="1"), call("hr", ip="1")), finish())
    working.step(), working.step()
    desk.browser("max").post("/agents/switch/", {"off": "geo"})
    desk.think(case)

    assert [asked.tools.keys() & {"geo", "up", "hr"} for asked in claude.asked] == [{"geo"}, set()]
    assert target.reads == []


def test_past_fifteen_tools_it_picks_before_they_are_described(desk, claude, target):
    desk.apply(tools=[geo(target, name=f"geo{n}") for n in range(20)])
    claude.will(calls(call("geo7", ip="1"), call("pick_tools", names=["geo3"])))

    use(desk, claude, call("geo3", ip="2"))

    assert len(claude.asked[0].tools) == 6
    assert "geo19: Where is" in claude.asked[0].tools["pick_tools"]["description"]
    assert claude.asked[1].tools.keys() - claude.asked[0].tools.keys() == {"geo3"}
    assert target.reads == ["/ip/2"]


@pytest.fixture(params=["stdio", "http"])
def mcp(request):
    if request.param == "stdio":
        yield {"command": SERVER}
        return
    port = free_port()
    with subprocess.Popen([*SERVER, str(port)]) as process:
        eventually(lambda: is_listening(port))
        yield {"url": f"http://127.0.0.1:{port}/mcp"}
        process.terminate()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.promise(4)
def test_an_mcp_tool_is_a_write_unless_an_administrator_says_otherwise(desk, claude, mcp):
    desk.apply(tools=[{"name": "mdm", "mcp": mcp, "read_only": ["owner"], "queues": ["security"]}])
    desk.look_up()
    claude.will(
        calls(call("mdm__owner", host="pc-7"), call("mdm__reboot", host="pc-7")),
        finish(wipe="pc-7", action="mdm.reboot@security", cite=("mdm__owner", "Finance")),
    )

    run = desk.think(desk.alert())

    assert [name for name in claude.asked[0].tools if "mdm" in name] == ["mdm__owner"]
    assert claude.asked[1].result("mdm__owner")["data"]["asked_by"] == "watchdesk"
    assert claude.asked[1].result("mdm__reboot")["is_error"]
    proposal = desk.work({"id": run.proposal_id})
    assert (proposal["state"], proposal["reversible"]) == ("pending", False)
    assert proposal["effect"] == "Call reboot on mdm, with host = pc-7"
    if "url" in mcp:
        desk.decide(proposal, "sam")
        assert desk.work(proposal)["result"] == "Rebooted pc-7"
    else:
        desk.apply(tools=[{"name": "mdm", "mcp": mcp, "queues": ["uptime"]}])
        assert Proposal.objects.get().state == "withdrawn"


def test_a_lookup_runs_with_no_model_is_cached_and_is_visible_to_rules(desk, target):
    desk.apply(
        tools=[geo(target, lookup={"entity": "ip", "cache": "10m"})],
        rules=[rule('title == "Scan" && lookups.geo.owner == "us"')],
    )
    target.live = {"owner": "us"}
    scan, other = desk.alert("Scan", ip="10.1.1.1"), desk.alert("Other", ip="10.1.1.1")
    assert scan.state == "open"

    desk.look_up()

    scan.refresh_from_db()
    assert scan.closer == "rule:known"
    assert desk.alert("Scan", "web-2", ip="10.1.1.1").closer == "rule:known"
    assert "&quot;owner&quot;: &quot;us" in desk.browser("ana").get(f"/cases/{other.pk}/").text
    assert target.reads == ["/ip/10.1.1.1"]
    desk.wait(minutes=10)
    target.live, later = None, desk.alert("Scan", "web-3", ip="10.1.1.1")
    desk.look_up()
    later.refresh_from_db()
    assert (later.state, len(target.reads)) == ("open", 2)


def test_a_new_rule_gets_its_lookups_for_the_cases_that_already_wait(desk, target):
    case, target.live = desk.alert("Scan", ip="10.1.1.1"), {"owner": "us"}

    tool = geo(target, lookup={"entity": "ip"})
    desk.apply(tools=[tool], rules=[rule('lookups.geo.owner == "us"')])
    pipeline.drain()
    desk.look_up()

    case.refresh_from_db()
    assert case.closer == "rule:known"


@pytest.mark.promise(8)
def test_a_rule_cannot_read_the_lookups_of_another_queue(desk, target):
    tool = geo(target, lookup={"entity": "ip"}, queues=["uptime"])
    desk.apply(tools=[tool], rules=[rule('lookups.geo.owner == "us"')])
    target.live = {"owner": "us"}
    desk.alert(source="probes", ip="10.1.1.1")
    desk.look_up()

    assert (len(target.reads), desk.alert(ip="10.1.1.1").state) == (1, "open")


@pytest.mark.promise(8)
def test_a_button_looks_up_and_a_restricted_answer_is_its_askers_alone(desk, target):
    desk.apply(tools=[geo(target, groups=["supervisors"], lookup={"entity": "ip"})])
    target.live, case = {"name": "hushhush"}, desk.alert(ip="10.1.1.1")
    path, form = f"/cases/{case.pk}/advice/?part=lookups", {"tool": "geo", "of": "10.1.1.1"}

    assert desk.browser("ana").post(path, form).status_code == 404
    assert desk.browser("sam").post(path, form | {"of": "8.8.8.8"}).status_code == 404
    desk.browser("sam").post(path, form)
    desk.look_up()

    assert [each["X-Watchdesk-User"] for each in target.read_headers] == ["sam"]
    pages = [desk.browser(name).get(f"/cases/{case.pk}/").text for name in ("sam", "sue", "ana")]
    assert ["hushhush" in page for page in pages] == [True, False, False]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "asset"}, "has a tool of that name"),
        ({"queues": ["nowhere"]}, "no queue 'nowhere'"),
        ({"description": None}, "give a description"),
        ({"input": {"properties": {}}}, "not a required input"),
        ({"calculate": "input.a"}, "exactly one"),
    ],
    ids=range(5),
)
def test_a_bad_declaration_names_its_fault(desk, target, changes, cause):
    with pytest.raises(Exception, match=cause):
        desk.apply(tools=[geo(target, **changes)])


def test_applying_twice_is_once(desk, target, tmp_path):
    sections = {
        "tools": [geo(target, lookup={"entity": "ip"}), {"name": "m", "mcp": {"command": ["x"]}}],
        "agents": [{"name": "lead", "timeout": "90s"}],
        "runbooks": [{"name": "ops", "folder": str(tmp_path)}],
    }

    assert (len(desk.apply(**sections)), desk.apply(**sections)) == (4, [])


def test_no_tools_schema_makes_the_api_refuse_every_run(desk, claude, monkeypatch):
    either = {"type": "object", "anyOf": [{"required": ["id"]}, {"required": ["name"]}]}
    schemas = {"either": either, "odata": {"properties": {"$filter": {}}}, "bad": {"required": 1}}
    listed = [{"name": name, "description": "", "input": each} for name, each in schemas.items()]
    monkeypatch.setattr(outside, "list_tools", lambda _: listed)
    desk.apply(tools=[{"name": "mdm", "mcp": {"command": SERVER}, "read_only": list(schemas)}])
    desk.look_up()

    assert use(desk, claude, call("mdm__either"))[0]["is_error"]
    assert [name for name in claude.asked[0].tools if "mdm" in name] == ["mdm__either"]
    assert desk.browser("sam").get("/agents/").text.count("is left out") == 2


@pytest.mark.promise(8)
def test_an_investigation_on_request_has_the_tools_of_both_its_asker_and_the_agents(
    desk, claude, target
):
    groups = {"both": ["agents", "analysts"], "theirs": ["agents"], "hers": ["analysts"]}
    desk.apply(tools=[geo(target, name=name, groups=each) for name, each in groups.items()])
    claude.will(finish())

    desk.call("ana", f"/cases/{desk.alert().pk}/investigation", {})
    desk.think()

    assert claude.asked[0].tools.keys() & groups.keys() == {"both"}


def test_lookups_wait_untouched_while_their_tool_is_at_its_limit(desk, target):
    desk.apply(tools=[geo(target, concurrency=1, lookup={"entity": "ip"})])
    desk.alert(ip="10.0.0.1")
    Slot.objects.create(name="geo:0", held_until=clock.now() + timedelta(seconds=5))

    assert not lookups.fetch_next()
    desk.wait(seconds=5)
    assert (lookups.fetch_next(), len(target.reads)) == (True, 1)

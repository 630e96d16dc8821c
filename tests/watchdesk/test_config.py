import pytest
from django.core.management import call_command

from accounts.models import User
from common.errors import Refusal
from tests.helpers import ROOT, config, rule
from trail.models import Entry
from triage.models import Asset, Queue, Source


@pytest.fixture
def run(db, tmp_path, capsys):
    def command(name, text, *options):
        (tmp_path / "file").write_text(text)
        call_command(name, tmp_path / "file", *options)
        return capsys.readouterr().out

    return command


DESK = (ROOT / "tests/desk.yaml").read_text()


def test_applying_twice_is_applying_once(run):
    assert "+ action wipe-laptop" in run("apply", DESK)
    entries = Entry.objects.count()

    assert run("apply", DESK) == "No changes.\n"
    assert Entry.objects.count() == entries
    assert Entry.objects.filter(event="config.added").count() == 15


def test_it_shows_the_differences_and_a_dry_run_changes_nothing(run, desk):
    text = "users: [{name: ana, groups: [managers]}]"

    shown = run("apply", text, "--dry-run")

    assert (
        shown
        == '~ user ana\n    groups: ["analysts"] -> ["managers"]\n1 change would be applied.\n'
    )
    assert desk.user("ana").groups.get().name == "analysts"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("quorum: 2", "quorum: 0", "wipe-laptop: approval.quorum can be 0 only"),
        ("quorum: 2", "quorum: 4", "can never be met"),
        ("quorum: 2", "qorum: 2", "qorum: this key is unknown"),
        ("quorum: 2", "quorum: 2\n      quorum: 1", "line 28.*duplicate key"),
        ("within: 4h", "within: 4", "whole number and a unit"),
        ("{host}", "{hots}", "not among the arguments"),
        ("type: string", "type: text", "not a valid JSON Schema"),
        ("http://127", "http://me:secret@127", "token_env"),
        ("127.0.0.1:9000", "{host}:9000", "the host is fixed"),
        ("9000/wipe", "9000{host}", "the host is fixed"),
        ("9000/wipe", "9000/{other}", "not a required argument"),
        ("    proposers:", "    caller: true\n    proposers:", "exactly one of"),
        (
            "    approval:",
            "    policies: [{when: 'true', quorum: 0}]\n    approval:",
            "declares its undo",
        ),
        (
            "    approval:",
            "    policies: [{when: 'true', quorum: 3}]\n    approval:",
            "can never be met",
        ),
        (
            "    approval:",
            "    policies: [{when: 'title == 1'}]\n    approval:",
            "no variable 'title'",
        ),
        ("    queue: security", "    queue: gone", "actions.wipe-laptop.queue: there is no queue"),
        ("format: alertmanager", "format: nagios", "sources.prometheus.format"),
        ("name: ben", "name: ana", "ana is there more than once"),
        ("name: ben", "name: b/n", "a name has letters"),
        ("name: uptime,", "name: uptime, audit_rate: 0,", "audit_rate"),
        ("owner: Tools", "aliases: [VAULT]", "both go by 'vault'"),
        ("users:", "users: [", "not valid YAML: line"),
    ],
)
def test_a_bad_config_names_the_cause_and_applies_nothing(run, old, new, cause):
    assert old in DESK

    with pytest.raises(Refusal, match=cause):
        run("apply", DESK.replace(old, new))

    assert [model.objects.count() for model in (User, Queue, Entry)] == [0, 0, 0]


def test_nothing_is_removed_without_prune(desk):
    assert desk.apply(users=[{"name": "ana", "groups": ["analysts"]}]) == []
    assert Source.objects.filter(is_active=True).count() == 3


def test_prune_ends_access_and_keeps_history_and_administrators(desk):
    User.objects.create(username="root", is_superuser=True)
    desk.verdict(desk.alert(), "noise")
    browser, smaller = desk.browser("ana"), config()
    del smaller["users"][0], smaller["sources"][1]

    changes = desk.apply(prune=True, **smaller)

    assert [str(change) for change in changes] == ["- user ana", "- source scripts"]
    assert desk.call("ana", "/cases").status_code == desk.post({"title": "a"}).status_code == 401
    assert browser.get("/queues/security/").status_code == 302
    assert "ana called it noise" in desk.browser("ben").get(f"/cases/{desk.cases()[0].pk}/").text

    desk.apply(**config())
    assert desk.call("ana", "/cases").status_code == desk.post({"title": "a"}).status_code == 401


def test_a_queue_is_not_removed_while_cases_wait_in_it(desk):
    desk.alert(source="probes")
    smaller = config()
    del smaller["queues"][1], smaller["sources"][2]

    with pytest.raises(Refusal, match="while cases wait"):
        desk.apply(prune=True, **smaller)


@pytest.mark.parametrize("owner", ["nobody", "deploy-bot"])
def test_a_rule_needs_a_person_as_its_owner(desk, owner):
    with pytest.raises(Refusal, match=r"rules\.known\.owner"):
        desk.apply(rules=[rule("true", owner=owner)])


def test_assets_load_from_a_table_beside_those_of_the_config(run, desk):
    table = (
        "Inventory\n\nName;Criticality;Owner;Aliases\n"
        "db-1;Critical;Data;10.2.0.1 db.test\nvault;low;;\npc;;;\n"
    )

    assert "2 changes applied" in run("assets", table)

    assert run("assets", table) == "No changes.\n"
    assert desk.apply(prune=True, **config()) == []
    assert desk.alert(host="db.test").get_criticality_display() == "critical"
    assert dict(Asset.objects.values_list("name", "criticality")) == {
        "db-1": 4,
        "pc": 2,
        "vault": 4,
        "build-1": 1,
    }


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("name,criticality\na,low\nb,very\n", "line 3: criticality"),
        ("name,importance\na,critical\n", "no criticality"),
        ("name,criticality\na,low\na,high\n", "a is there twice"),
        ("host,criticality\na,low\n", "'name' column"),
    ],
)
def test_a_bad_table_of_assets_loads_nothing(run, table, cause):
    with pytest.raises(Refusal, match=cause):
        run("assets", table)

    assert not Asset.objects.exists()

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pydantic import ValidationError
from pytest_django.asserts import assertContains, assertNotContains

from accounts import services
from agents import pipeline
from approvals.models import Action
from tests.forms import change, confirm, review
from tests.helpers import CONFIG, rule
from trail.models import Entry
from triage.models import Asset, Queue, Rule
from watchdesk.config.applying import apply, load_assets
from watchdesk.config.catalog import SECTIONS
from watchdesk.config.reading import read_config
from watchdesk.config.schema import AssetSpec, Config

WIPE = CONFIG["actions"][0]
ONE_OF_EACH = {
    "sso_groups": [{"name": "SOC / night: no", "groups": ["analysts", "a, b"]}],
    "assets": [{"name": "no", "owner": "2027-01-01", "aliases": ["1.10", "a/b?c"]}],
    "rules": [rule('title == "x"\n  && true', ends_at="2099-01-01T10:00:30Z")],
    "actions": [
        {"name": "own", "queue": "security", "effect": "Act", "caller": True, "proposers": []}
        | {"arguments": {"properties": {"z": {}, "a": {}}}}
    ],
    "channels": [{"name": "chat", "queue": "security", "apprise_env": "CHAT_URL"}],
    "tools": [
        {
            "name": "geo",
            "description": "Where",
            "http": {"url": "http://127.0.0.1:9/{ip}", "token_env": "GEO"},
        },
        {"name": "remote", "mcp": {"url": "http://127.0.0.1:9/", "token_env": "REMOTE"}},
        {"name": "local", "mcp": {"command": ["true"]}},
    ],
    "runbooks": [{"name": "wiki", "folder": "/srv/wiki"}],
    "agents": [{"name": "investigator", "steps": 5, "instructions": "One.\nTwo."}],
    "prices": [{"name": "org/model:1", "input": 0, "output": 1.5}],
    "budgets": [{"name": "all", "tokens_a_day": 1000}],
}


@pytest.fixture
def root(desk):
    return desk.administrator()


def errors(page):
    return {name: " ".join(faults) for name, faults in page.context["form"].errors.items()}


def test_every_item_of_every_section_survives_its_form_unchanged(desk, root):
    desk.apply(**ONE_OF_EACH)
    assert SECTIONS.keys() == Config.model_fields.keys()

    for key, section in SECTIONS.items():
        assertContains(root.get("/admin/"), f"/admin/config/{key}/")
        assert root.get(f"/admin/config/{key}/item/").status_code == 200
        for spec in section.current():
            assertContains(root.get(f"/admin/config/{key}/", {"q": spec.name}), spec.name)
            assert review(root, key, spec.name).context["changes"] == [], (key, spec.name)


def test_the_export_applies_with_no_change(desk, root, tmp_path):
    desk.apply(**ONE_OF_EACH)
    load_assets([AssetSpec(name="from-a-table")])

    call_command("export", "config", "--out", str(tmp_path / "desk.yaml"))

    config = read_config(tmp_path / "desk.yaml")
    assert apply(config, prune=True) == []
    assert list(config.actions[0].arguments["properties"]) == ["z", "a"]
    assert root.get("/admin/desk.yaml").text == (tmp_path / "desk.yaml").read_text()
    assert desk.events().count("account.exported") == 2


@pytest.mark.promise(7)
def test_a_change_is_shown_first_and_then_recorded_with_its_actor(desk, root):
    before = desk.events()
    page = review(root, "queues", "security", audit_rate="0.5")
    assertContains(page, "audit_rate: 0.02 -&gt; 0.5")
    assert (desk.events(), Queue.objects.get(name="security").audit_rate) == (before, 0.02)

    confirm(root, page)

    entry = Entry.objects.latest("pk")
    assert (entry.sentence, entry.actor_id) == ("changed the queue security", desk.user("root").pk)
    assert Queue.objects.get(name="security").audit_rate == 0.5


def test_what_is_typed_after_the_review_is_shown_again(root):
    shown = review(root, "queues", "security", audit_rate="0.5").context["reviewed"]

    page = review(root, "queues", "security", audit_rate="0.9", reviewed=shown)

    assertContains(page, "0.02 -&gt; 0.9")
    assert Queue.objects.get(name="security").audit_rate == 0.02


def test_the_second_of_two_administrators_is_refused(desk, root):
    other = desk.administrator("other")
    late = review(other, "queues", "security", window="2h")
    change(root, "queues", "security", audit_rate="0.5")

    assertContains(confirm(other, late), "Someone changed or removed security")
    assert SECTIONS["queues"].named("security").audit_rate == 0.5
    assert "taken" in errors(review(other, "queues", name="security"))["name"]


def test_faults_stand_beside_their_fields(root):
    assert errors(review(root, "queues", name="a b", window="soon")).keys() == {"name", "window"}
    assert "not valid YAML" in errors(review(root, "actions", "wipe-laptop", http="{"))["http"]
    assert (
        "url: give a full" in errors(review(root, "actions", "wipe-laptop", http="url: x"))["http"]
    )
    page = review(root, "actions", "wipe-laptop", approval="quorum: 9")
    assert "can never be met" in errors(page)["approval"]


def test_removing(desk, root):
    change(root, "users", "ben", remove="")
    assert not desk.user("ben").is_active
    assertContains(review(root, "queues", "uptime", remove=""), "probes needs the queue uptime")
    assertContains(review(root, "users", "root", remove=""), "is an administrator")


def test_a_declared_rule_cannot_take_the_name_of_a_supervisors(desk, root):
    desk.apply(rules=[rule("true")])
    Rule.objects.update(from_config=False)

    assert "A supervisor has made" in errors(review(root, "rules", **rule("false")))["name"]


@pytest.mark.promise(5)
def test_loosening_in_the_browser_tells_the_supervisors(desk, root):
    page = review(root, "actions", "wipe-laptop", approval="quorum: 1")
    assertContains(page, "approval.quorum: 2 -&gt; 1")
    confirm(root, page)
    change(root, "users", "root", groups="supervisors")
    desk.work()

    assert "the quorum fell from 2 to 1" in desk.notices("sam")[-2]
    assert "New approvers: root" in desk.notices("sam")[-1]
    page = review(root, "actions", "wipe-laptop", approval="quorum: 0")
    assertContains(page, "only for an action that declares its undo")


@pytest.mark.parametrize(
    ("key", "name", "typed"),
    [
        ("tools", "", {"name": "sh", "mcp": "command: [sh]"}),
        ("tools", "remote", {"read_only": "delete_all"}),
        ("tools", "local", {"read_only": "write_file"}),
        ("actions", "wipe-laptop", {"http": "", "python": "entry_point: x"}),
        ("actions", "wipe-laptop", {"undo": "mcp: {command: [sh], tool: x}"}),
        ("runbooks", "", {"name": "etc", "folder": "/srv/other"}),
        ("runbooks", "wiki", {"folder": "/srv/other"}),
        ("tools", "geo", {"http": "{url: 'http://127.0.0.1:8/{ip}', token_env: GEO}"}),
        ("tools", "geo", {"http": "{url: 'http://127.0.0.1:9/{ip}', token_env: OTHER}"}),
        ("actions", "wipe-laptop", {"preview": "{url: 'http://127.0.0.1:9/', token_env: GEO}"}),
    ],
)
@pytest.mark.any_size
def test_the_browser_gives_no_program_folder_or_credential(desk, root, key, name, typed):
    desk.apply(**ONE_OF_EACH)

    page = review(root, key, name, **typed)

    assert "reviewed" not in page.context
    assert "the config file" in " ".join(errors(page).values())


def test_a_credential_stays_where_it_is_or_goes_where_it_is_offered(desk, root, settings):
    desk.apply(**ONE_OF_EACH)
    change(root, "tools", "geo", description="Where an address is")
    settings.OFFERED_CREDENTIALS = {"MDM": "http://127.0.0.1:9", "SLACK": ""}

    change(root, "channels", "chat", apprise_env="SLACK")
    change(root, "actions", "wipe-laptop", http="{url: 'http://127.0.0.1:9/wipe', token_env: MDM}")

    assert Action.objects.get(name="wipe-laptop").definition.http.token_env == "MDM"
    for elsewhere in (
        "{url: 'http://127.0.0.1:90/', token_env: MDM}",
        "{url: 'http://127.0.0.1:9/', token_env: SLACK}",
    ):
        assert (
            "new address" in errors(review(root, "actions", "wipe-laptop", http=elsewhere))["http"]
        )


@pytest.mark.parametrize(
    "variable",
    "ANTHROPIC_API_KEY DATABASE_URL REDIS_URL WATCHDESK_SECRET_KEY WATCHDESK_SMTP_URL "
    "WATCHDESK_OIDC_CLIENT_SECRET".split(),
)
def test_not_even_the_file_names_the_desks_own_secrets(variable):
    with pytest.raises(ValidationError, match="own secrets"):
        Config(actions=[WIPE | {"http": WIPE["http"] | {"token_env": variable}}])


def test_assets_are_paged_and_one_is_saved_without_reading_the_rest(root):
    load_assets([AssetSpec(name=f"pc-{n:03}", aliases=[f"10.1.0.{n}"]) for n in range(150)])
    first = root.get("/admin/config/assets/")
    second = root.get("/admin/config/assets/", {"after": first.context["next"]})
    assert len({name for page in (first, second) for name, _ in page.context["items"]}) == 152
    assert len(root.get("/admin/config/assets/?q=10.1.0.149").context["items"]) == 1

    with CaptureQueriesContext(connection) as queries:
        change(root, "assets", "pc-007", criticality="critical")

    assert all("WHERE" in q["sql"] for q in queries if 'FROM "triage_asset' in q["sql"])
    assert not Asset.objects.get(name="pc-007").from_table
    assertContains(review(root, "assets", "pc-008", aliases="VAULT"), "both go by")


def test_more_rows_cost_no_more_queries(desk, root):
    def cost():
        with CaptureQueriesContext(connection) as queries:
            for path in (
                "/people/",
                "/admin/tokens/",
                *(f"/admin/config/{key}/" for key in SECTIONS),
            ):
                root.get(path)
        # The sidebar counts each queue's cases.
        return len([q for q in queries if 'FROM "triage_case"' not in q["sql"]])

    desk.token("ana"), desk.token("scripts")
    before = cost()
    desk.apply(**ONE_OF_EACH, users=[{"name": "new"}], queues=[{"name": "more", "analysts": ["x"]}])
    desk.token("new"), desk.token("probes")

    assert cost() == before


@pytest.mark.promise(8)
def test_only_administrators_get_in(desk):
    sam, before = desk.browser("sam"), desk.events()
    for path in "", "start/", "tokens/", "desk.yaml", "config/users/", "config/users/item/":
        assert sam.get(f"/admin/{path}").status_code == 403
        assert sam.post(f"/admin/{path}", {"name": "x"}).status_code in (403, 405)
    assert desk.events() == before


def test_the_last_administrator_stays_one(desk, root):
    me, sam = desk.user("root").pk, desk.user("sam").pk
    assert root.post("/people/", {"demote": me}).status_code == 409

    root.post("/people/", {"promote": sam})
    root.post("/people/", {"demote": me})

    assert (desk.user("root").is_superuser, desk.user("sam").is_superuser) == (False, True)


def test_an_empty_desk_leads_to_its_first_alert(db, client):
    form = {"username": "root", "password1": "correct horse b", "password2": "correct horse b"}
    assertContains(client.post(services.setup_path(), form, follow=True), "/admin/start/")
    wanted = {"queue": "ops", "source": "cron", "format": "generic"}
    assertContains(client.post("/admin/start/", wanted | {"queue": "a b"}), "A name has letters")

    token = client.post("/admin/start/", wanted).context["issued"]

    assertNotContains(client.get("/admin/start/"), token)
    client.post("/admin/start/", {"test": "1"})
    pipeline.drain()
    assertContains(client.get("/admin/start/"), "The first alert has arrived")
    bearer = {"Authorization": f"Bearer {token}"}
    sent = client.post(
        "/api/v1/sources/cron/alerts", {"title": "x"}, "application/json", headers=bearer
    )
    assert sent.status_code == 202

"""Against a real OpenID Connect provider on loopback."""

import time as real_time
from datetime import UTC, datetime

import httpx2
import pytest
from allauth.mfa.totp.internal import auth as totp
from django.test import Client
from oidc_provider_mock import run_server_in_thread
from oidc_provider_mock._storage import AuthorizationCode
from pytest_django.asserts import assertContains

from accounts.models import User
from accounts.services import set_administrator
from approvals.models import Decision
from tests.helpers import config
from tests.live.desk import free_port

PASSWORD = "correct horse battery"
VERIFIED = {"email": "kim@example.com", "email_verified": True}


@pytest.fixture(scope="module")
def issuer():
    with pytest.MonkeyPatch.context() as patch, run_server_in_thread() as server:
        patch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
        yield f"http://127.0.0.1:{server.server_port}"


@pytest.fixture
def sign_on(desk, issuer, settings):
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = issuer, "desk", "x"
    mappings = {"SOC": ["analysts"], "SOC leads": ["supervisors"], "Staff": []}
    desk.apply(sso_groups=[{"name": name, "groups": groups} for name, groups in mappings.items()])
    desk.time.now = datetime.now(UTC)

    def sign_on(browser=None, start="/accounts/sso/", sub="u1", action="", **claims):
        browser = browser or Client()
        claims = {"preferred_username": "kim", "groups": ["SOC"]} | claims
        leaving = browser.post(start, {"next": "/profile/"})
        with httpx2.Client(trust_env=False) as provider:
            provider.put(f"{issuer}/users/{sub}", json=claims)
            url = leaving["Refresh"].removeprefix("0; url=")
            answer = provider.post(url, data={"sub": sub, "action": action})
        assert answer.status_code == 302, answer.text
        back = answer.headers["location"]
        assert back.startswith(f"{settings.LINK_URL}/accounts/sso/callback/")
        return browser.get(back.removeprefix(settings.LINK_URL))

    return sign_on


def groups(name="kim"):
    return sorted(User.objects.get(username=name).groups.values_list("name", flat=True))


def is_in(reply):
    return reply.client.get("/profile/").status_code == 200


def give_password(user):
    user.set_password(PASSWORD)
    user.save()


def test_a_newcomer_gets_the_mapped_groups_and_no_others(desk, sign_on):
    reply = sign_on(groups=["SOC", "supervisors"], name="Kim Lee", **VERIFIED)

    assert (reply.url, groups()) == ("/profile/", ["analysts"])
    assertContains(reply.client.get("/queues/security/"), "Kim Lee")
    assert not desk.user("kim").has_usable_password()
    desk.apply(prune=True, **config())
    assert desk.user("kim").is_active


def test_groups_follow_the_provider_at_each_sign_in(desk, sign_on):
    sign_on()
    desk.apply(users=[{"name": "kim", "groups": ["analysts", "operators"]}])

    sign_on(groups=["SOC leads"], preferred_username="renamed")
    desk.work()

    assert groups() == ["operators", "supervisors"]
    assert desk.events().count("account.sso_synced") == 2
    assert "New approvers: kim" in desk.notices("sam")[-1]


def test_whoever_loses_their_last_group_is_turned_back(sign_on):
    earlier = sign_on().client

    assert sign_on(groups=[]).status_code == 403
    assert earlier.get("/queues/security/").status_code == 404


def test_someone_in_no_mapped_group_gets_no_account(sign_on):
    assert sign_on(groups=["Guests"]).status_code == 403
    assert not User.objects.filter(username="kim").exists()
    assert is_in(sign_on(groups="Staff"))


@pytest.mark.parametrize(
    "name", ["sam", "SAM", "sam!", "\uff53am", "deploy bot", "watchdesk:investigator"]
)
def test_a_matching_name_takes_over_nothing(sign_on, name):
    reply = sign_on(preferred_username=name, **VERIFIED)

    assert reply.status_code in (403, 409)
    assert not is_in(reply)


@pytest.mark.parametrize(
    ("claims", "name"),
    [
        ({"preferred_username": "Jose\u0301 O'Neil"}, "José-O-Neil"),
        ({"preferred_username": None, "sub": "auth0|5f7c8ec7"}, "auth0-5f7c8ec7"),
        ({"preferred_username": "-?", **VERIFIED}, "kim@example.com"),
        ({"preferred_username": "k" * 200}, "k" * 100),
    ],
)
def test_a_name_that_the_config_could_not_hold_is_made_into_one(sign_on, claims, name):
    assert is_in(sign_on(**claims))
    assert groups(name) == ["analysts"]


def test_two_people_whose_names_come_out_alike_do_not_share_an_account(sign_on):
    sign_on(preferred_username="José O'Neil")

    reply = sign_on(sub="u2", preferred_username="JOSÉ O Neil")

    assert (reply.status_code, is_in(reply)) == (409, False)


@pytest.mark.parametrize("kind", ["unverified", "password", "administrator", "service"])
def test_a_matching_address_takes_over_nothing(desk, sign_on, kind):
    desk.apply(users=[{"name": "k", "email": VERIFIED["email"], "service": kind == "service"}])
    if kind == "password":
        give_password(desk.user("k"))
    if kind == "administrator":
        set_administrator(desk.user("k"), True, actor=None)

    reply = sign_on(**VERIFIED | {"email_verified": kind != "unverified"})

    assert (reply.status_code, is_in(reply)) == (409, False)


def test_a_declared_person_is_known_by_their_verified_address_until_removed(desk, sign_on):
    desk.apply(users=[{"name": "k", "email": "Kim@example.com"}])
    assertContains(sign_on(**VERIFIED).client.get("/profile/"), "<strong>k</strong>")
    assert sign_on(sub="someone-else", **VERIFIED).status_code == 409

    desk.apply(prune=True, **config())

    assert sign_on(**VERIFIED).status_code == 403


def test_someone_with_a_password_links_their_own_account(desk, sign_on, client):
    give_password(desk.user("ana"))
    client.post("/accounts/login/", {"login": "ana", "password": PASSWORD})
    assert client.post("/accounts/sso/link/").url.startswith("/accounts/confirm/")
    client.post("/accounts/confirm/", {"password": PASSWORD})

    sign_on(client, "/accounts/sso/link/")

    assertContains(sign_on().client.get("/profile/"), "<strong>ana</strong>")


def approve(browser, proposal):
    """Whether it was taken."""
    form = {"do": "approve", "digest": proposal["digest"]}
    browser.post(f"/approvals/{proposal['id']}/act/", form)
    return Decision.objects.filter(proposal=proposal["id"]).exists()


@pytest.mark.promise(5)
@pytest.mark.parametrize("auth_time", ["unknown", 1_000_000_000])
def test_a_silent_sign_on_is_not_a_fresh_sign_in(desk, sign_on, monkeypatch, auth_time):
    desk.change_action(approval={"signed_in_within": "5m"})
    proposal, now = desk.propose().json(), int(real_time.time())
    monkeypatch.setattr(AuthorizationCode, "get_auth_time", lambda _: auth_time)
    here, there = (sign_on(groups=["SOC leads"]).client for _ in range(2))
    assert not approve(here, proposal)
    assert here.get("/accounts/confirm/?next=/").url.startswith("/accounts/sso/confirm/?next=")
    assert "max_age=0" in here.post("/accounts/sso/confirm/")["Refresh"]

    monkeypatch.setattr(AuthorizationCode, "get_auth_time", lambda _: now)
    sign_on(here, "/accounts/sso/confirm/", groups=["SOC leads"])

    assert (approve(there, proposal), approve(here, proposal)) == (False, True)


@pytest.mark.promise(5)
def test_single_sign_on_does_not_stand_in_for_the_second_factor(desk, sign_on, monkeypatch):
    desk.change_action(approval={"second_factor": True})
    proposal, activate = desk.propose().json(), "/accounts/second-factor/totp/activate/"
    monkeypatch.setattr(AuthorizationCode, "get_auth_time", lambda _: 1_000_000_000)
    assert (
        sign_on(groups=["SOC leads"]).client.get(activate).url.startswith("/accounts/sso/confirm/")
    )
    monkeypatch.setattr(AuthorizationCode, "get_auth_time", lambda _: int(real_time.time()))
    kim = sign_on(groups=["SOC leads"]).client
    assert not approve(kim, proposal)
    secret = kim.get(activate).context["form"].secret
    _, code, _ = (
        totp.format_hotp_value(totp.hotp_value(secret, n))
        for n in totp.yield_hotp_counters_from_time()
    )
    kim.post(activate, {"code": code})
    for page in (
        "",
        "reauthenticate/",
        "recovery-codes/",
        "recovery-codes/generate/",
        "totp/deactivate/",
    ):
        assertContains(kim.get(f"/accounts/second-factor/{page}"), "<h1>")

    reply = sign_on(groups=["SOC leads"])

    assertContains(reply.client.get(reply.url), "Your second factor")
    reply.client.post(reply.url, {"code": code})
    assert approve(reply.client, proposal)


def test_failures_are_explained(sign_on, client, settings):
    assertContains(sign_on(action="deny"), "cancelled", status_code=403)
    assert client.get("/accounts/sso/callback/?code=x&state=guess").status_code == 403
    settings.OIDC_ISSUER = f"http://127.0.0.1:{free_port()}"
    assertContains(client.post("/accounts/sso/"), "does not answer", status_code=502)
    settings.OIDC_ISSUER = ""
    assert client.post("/accounts/sso/").status_code == 404

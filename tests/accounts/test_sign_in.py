import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from pytest_django.asserts import assertContains, assertNotContains

from accounts import services, tokens
from accounts.models import User
from trail.events import Event

PASSWORD = "correct horse battery"
FORM = {"username": "root", "password1": PASSWORD, "password2": PASSWORD}


def test_no_account_starts_with_a_password(desk):
    assert not any(user.has_usable_password() for user in User.objects.all())


def test_the_setup_link_creates_one_administrator_and_then_is_dead(db, client):
    link = services.setup_path()
    assert client.get(link).status_code == 200
    assert not User.objects.exists()

    assertContains(client.post(link, FORM, follow=True), "This desk has no queues yet")

    assert client.post(link, FORM | {"username": "second"}).status_code == 410
    assert [(u.username, u.is_superuser) for u in User.objects.all()] == [("root", True)]


def test_a_made_up_setup_link_does_nothing(db, client):
    assert client.post("/accounts/setup/guess/", FORM).status_code == 410
    assert not User.objects.exists()


def test_setup_refuses_a_weak_password(db, client):
    page = client.post(services.setup_path(), FORM | {"password1": "short", "password2": "short"})

    assertContains(page, "too short")
    assert not User.objects.exists()


def test_the_first_administrator_may_be_someone_in_the_config_but_not_a_service(desk, client):
    link = services.setup_path()
    assertContains(client.post(link, FORM | {"username": "deploy-bot"}), "is taken")

    client.post(link, FORM | {"username": "sam"})

    assert desk.user("sam").is_superuser
    assert desk.user("sam").groups.get().name == "supervisors"


def test_an_invitation_sets_a_password_once(desk, client):
    link = services.invite(desk.user("ana"))
    form = client.get(link).url

    page = client.post(form, {"new_password1": PASSWORD, "new_password2": PASSWORD}, follow=True)

    assertContains(page, "Nothing is waiting")
    client.logout()
    assertContains(client.get(link, follow=True), "no longer works")
    assert client.post("/accounts/login/", {"login": "ana", "password": PASSWORD}).url == "/"
    assert "account.password_set" in desk.events(actor_id=desk.user("ana").pk)


def test_a_service_account_cannot_sign_in_even_with_a_password(desk, client):
    bot = desk.user("deploy-bot")
    bot.set_password(PASSWORD)
    bot.save()

    page = client.post("/accounts/login/", {"login": "deploy-bot", "password": PASSWORD})

    assertContains(page, "are not correct")


def test_a_real_desk_has_no_demo_sign_in(desk, client):
    client.post("/accounts/login/", {"name": "sam"})

    assert client.get("/").url.startswith("/accounts/login/")


def test_tokens_are_kept_only_as_hashes_and_can_be_replaced(desk):
    ana, old = desk.user("ana"), desk.token("ana")
    assert old not in str(list(ana.tokens.values()))
    assert desk.call("ana", "/cases").status_code == 200

    tokens.issue(ana.tokens, kind="user", name="ana", replace=True)

    assert desk.call("ana", "/cases").status_code == 401


def test_only_an_administrator_makes_sign_in_links(desk):
    invite = {"invite": desk.user("ana").pk}
    assert desk.browser("sam").post("/people/", invite).status_code == 403

    services.invite(desk.user("sam"), admin=True)

    assertContains(desk.browser("sam").post("/people/", invite), "/accounts/password/")


def test_guessing_passwords_is_throttled(desk, client):
    for _ in range(6):
        page = client.post("/accounts/login/", {"login": "ana", "password": "guess"})

    assertContains(page, "Too many failed login attempts")


def with_password(desk, *names):
    desk.apply(users=[{"name": name} for name in names])
    for user in map(desk.user, names):
        user.set_password(PASSWORD)
        user.save()


@pytest.mark.parametrize(
    ("typed", "name"), [("Ana", "ana"), ("Éva", "éva"), ("Kim", "Kim"), ("kim", "kim"), ("KIM", "")]
)
def test_a_name_is_taken_in_any_case_unless_it_could_be_two_people(desk, client, typed, name):
    with_password(desk, "ana", "éva", "kim", "Kim")

    page = client.post("/accounts/login/", {"login": typed, "password": PASSWORD})

    assert page.wsgi_request.user.username == name


def test_every_spelling_of_a_name_shares_one_throttle(desk, client):
    with_password(desk, "éva")
    for typed in "Éva", "ÉVA", "éVa", "évA", "ÉvA":
        client.post("/accounts/login/", {"login": typed, "password": "guess"})

    page = client.post("/accounts/login/", {"login": "éva", "password": PASSWORD})

    assertContains(page, "Too many failed login attempts")


def test_a_reset_with_a_second_factor_says_what_comes_next_and_each_step_has_focus(desk, client):
    TOTP.activate(desk.user("ana"), generate_totp_secret())
    choose = client.get(services.invite(desk.user("ana"))).url
    steps = [client.get(choose)]

    new = {"new_password1": PASSWORD, "new_password2": PASSWORD}
    steps.append(client.post(choose, new, follow=True))
    assertContains(steps[-1], "Your password is saved")

    known = {"login": "ana", "password": PASSWORD}
    steps.append(client.post("/accounts/login/", known, follow=True))
    for confirm in "/accounts/confirm/", "/accounts/second-factor/reauthenticate/":
        steps.append(desk.browser("ana").get(confirm))
    for page in steps:
        assertContains(page, " autofocus", count=1)
        assertContains(page, 'autocapitalize="none"')


@pytest.mark.parametrize("given", ["", "//elsewhere.test/", "javascript:x", "/accounts/sso/link/"])
def test_cancel_leads_to_no_other_site_and_to_no_page_that_asks_again(desk, given):
    with_password(desk, "ana")

    page = desk.browser("ana").get("/accounts/confirm/", {"next": given})

    assertContains(page, 'href="/profile/">Cancel')


def test_someone_who_cannot_confirm_who_they_are_is_told_so_and_offered_no_dead_end(desk):
    desk.change_action(approval={"second_factor": True})
    sam, enrol = desk.browser("sam"), "/accounts/second-factor/totp/activate/"

    for path in (
        "/profile/",
        "/accounts/second-factor/",
        f"/approvals/{desk.propose().json()['id']}/",
    ):
        assertNotContains(sam.get(path), enrol)
        assertContains(sam.get(path), "That takes a password")
    assertContains(sam.get(enrol), "That takes a password", status_code=403)

    with_password(desk, "ana")
    assertContains(desk.browser("ana").get("/profile/"), enrol)


def test_too_many_confirmations_get_a_page_of_ours(desk):
    with_password(desk, "ana")
    ana = desk.browser("ana")

    for _ in range(11):
        page = ana.post("/accounts/confirm/", {"password": ""})

    assertContains(page, "Go to the desk", status_code=429)


def test_a_reset_takes_the_name_in_any_case(desk, client, mailbox):
    with_password(desk, "ana")
    User.objects.filter(username="ana").update(email="ana@example.com")

    client.post("/accounts/reset/", {"who": "Ana"})

    assert Event.RESET_ASKED in desk.events()

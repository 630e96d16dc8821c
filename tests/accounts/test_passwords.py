import re

import pytest
from pytest_django.asserts import assertContains, assertNotContains

OLD, NEW = "correct horse battery", "another long password"
CHOICE = {"new_password1": NEW, "new_password2": NEW}


@pytest.fixture
def ana(desk):
    desk.apply(users=[{"name": name, "email": f"{name}@example.com"} for name in ("ana", "ben")])
    user = desk.user("ana")
    user.set_password(OLD)
    user.save()
    return user


def mailed_link(desk, mailbox):
    desk.work()
    [(to, message)] = mailbox.mail
    return to, re.search(r"http\S+", message.get_content())[0]


def test_a_reset_link_is_built_from_the_public_url(desk, ana, client, mailbox, settings):
    settings.LINK_URL = "https://desk.example.com"

    client.post("/accounts/reset/", {"who": "ANA@example.com"}, headers={"Host": "other.example"})

    to, link = mailed_link(desk, mailbox)
    assert (to, link.partition("/accounts/")[0]) == (["ana@example.com"], settings.LINK_URL)
    client.post(client.get(link.removeprefix(settings.LINK_URL)).url, CHOICE)
    assert desk.user("ana").check_password(NEW)


def test_a_reset_tells_nobody_which_accounts_exist(desk, ana, client, mailbox):
    def replies(who):
        sent = [client.post("/accounts/reset/", {"who": who}) for _ in range(4)]
        return [(reply.status_code, reply.text) for reply in sent]

    known = replies("ana")

    assert known == replies("nobody")
    assert [status for status, _ in known] == [200, 200, 200, 429]
    assert desk.events().count("account.reset_asked") == 3


def test_someone_with_no_password_gets_no_reset_link(desk, ana, client, mailbox):
    assertContains(client.post("/accounts/reset/", {"who": "ben"}), "Check your mail")
    desk.work()

    assert mailbox.mail == []


def test_with_no_mail_there_is_no_reset(desk, client):
    assertNotContains(client.get("/accounts/login/"), "/accounts/reset/")
    assert client.get("/accounts/reset/").status_code == 404


def test_an_invitation_is_mailed_and_not_shown(desk, ana, client, mailbox):
    page = desk.administrator().post("/people/", {"invite": desk.user("ben").pk}, follow=True)

    assertNotContains(page, "/accounts/password/")
    to, link = mailed_link(desk, mailbox)
    assertContains(client.get(link, follow=True), "Choose a password")
    assert to == ["ben@example.com"]


def test_changing_a_password_signs_other_browsers_out(desk, ana):
    here, there = desk.browser("ana"), desk.browser("ana")
    assert here.post("/accounts/password/", CHOICE | {"old_password": "guess"}).status_code == 200

    here.post("/accounts/password/", CHOICE | {"old_password": OLD})

    assert (here.get("/profile/").status_code, there.get("/profile/").status_code) == (200, 302)
    assert desk.events(actor_id=ana.pk)[-1] == "account.password_set"
    guesses = [here.post("/accounts/password/", {"old_password": "x"}) for _ in range(4)]
    assert guesses[-1].status_code == 429

"""The pages in Portuguese, and all that must stay English."""

import re
from collections import Counter

import pytest
from django.test import Client
from pytest_django.asserts import assertContains, assertNotContains

from accounts.models import User
from tests import catalogue
from tests.pages import PAGES, ROLES, furnish

PORTUGUESE = {"Accept-Language": "pt-BR,pt;q=0.9"}
# Placeholders, tags and percent signs.
FIXED = re.compile(r"%\(\w+\)s|\{[\w!]+\}|<[^>]+>|%%?")


def speaking_portuguese(desk, name):
    User.objects.filter(username=name).update(language="pt-br")
    return desk.browser(name)


@pytest.mark.any_size
@pytest.mark.parametrize("path", catalogue.FILES, ids=lambda path: path.parts[-3])
def test_the_catalogue_is_whole_and_compiled(path):
    written = catalogue.read(path)

    def keys(messages):
        return {(each.context, each.id) for each in messages if each.id}

    assert keys(written) == keys(catalogue.marked()), "Run `make messages`, and translate."
    assert path.with_suffix(".mo").read_bytes() == catalogue.compiled(written), "Run it again."
    for each in filter(lambda message: message.id, written):
        assert not each.fuzzy, each.id
        forms = (each.id, each.string) if each.pluralizable else ([each.id], [each.string])
        for english, translated in zip(*forms, strict=True):
            assert translated, english
            assert Counter(FIXED.findall(translated)) == Counter(FIXED.findall(english)), english


def test_every_page_opens_in_portuguese(desk, claude):
    subjects = furnish(desk)
    browsers = {role: desk.browser(name) if name else Client() for role, name in ROLES.items()}

    for name, page in PAGES.items():
        role = next(r for r in ("supervisor", *ROLES) if r in (page.roles or ROLES))
        reply = browsers[role].get(page.path(name, subjects), headers=PORTUGUESE, follow=True)

        assert reply.status_code != 500, name
        if page.is_whole:
            assert reply.status_code == 200 or not page.roles, name
            assert '<html lang="pt-br"' in reply.text, name
            assert not re.search(r"%\(\w+\)s|\{[%{]|Sign out", reply.text), name


def test_the_profile_outranks_the_browser(desk):
    ana = desk.browser("ana")
    assertContains(ana.get("/inbox/", headers=PORTUGUESE), "Caixa de entrada")
    assertContains(ana.get("/inbox/", headers={"Accept-Language": "de"}), '<html lang="en"')

    saved = ana.post("/profile/", {"theme": "dark", "language": "pt-br"}, follow=True)
    assertContains(saved, "Salvo.")
    ana.post("/profile/", {"theme": "dark", "language": "en"})

    assertContains(ana.get("/inbox/", headers=PORTUGUESE), "<h1>Inbox</h1>")


def test_words_plurals_numbers_and_times_are_portuguese(desk):
    desk.send([{"title": "Disk full", "host": "web-1", "severity": "high"}] * 1_001)
    desk.wait(minutes=5)
    case, ana = desk.cases()[0], speaking_portuguese(desk, "ana")

    page = ana.get(f"/cases/{case.pk}/")

    for words in (
        "1.001 alertas de scripts",
        "severidade alta",
        "há 5 min",
        "iniciou o caso com um alerta de scripts",
    ):
        assertContains(page, words)
    assertContains(page, '<option value="high">alta</option>')
    assertContains(ana.get("/dashboard/security/"), ">1 caso<")
    assertContains(ana.get("/cases/999/"), "Não há caso 999", status_code=404)


def test_what_is_stored_or_read_by_machines_stays_english(desk):
    case, ana = desk.alert(), speaking_portuguese(desk, "ana")

    reply = ana.post(f"/cases/{case.pk}/act/", {"do": "noise"}, headers={"HX-Request": "true"})

    assertContains(reply, f"Caso {case.pk} marcado como ruído.")
    assert desk.call("ana", f"/cases/{case.pk}").json()["reason"].endswith("called it noise.")
    assert "There is no case" in desk.call("ana", "/cases/999", headers=PORTUGUESE).json()["detail"]
    assert "gave the verdict “noise”" in ana.get("/exports/trail/").getvalue().decode()


def test_peoples_text_stays_escaped_in_a_translated_sentence(desk):
    User.objects.filter(username="ben").update(full_name="<i>%(x)s {y}</i>")
    case = desk.alert(host="<i>")
    desk.verdict(case, "real", by="ben")

    page = speaking_portuguese(desk, "ana").get(f"/cases/{case.pk}/")

    assertContains(page, "disse &lt;i&gt;%(x)s {y}&lt;/i&gt;")
    assertNotContains(page, "<i>")


def test_notices_and_mail_are_in_their_recipients_language(desk, mailbox):
    User.objects.filter(username="sam").update(language="pt-br", email="sam@example.com")
    desk.propose()
    desk.work()

    assert desk.notices("sam") == ["Aprovação necessária: Erase every file on pc-7"]
    assert desk.notices("sue") == ["Approval needed: Erase every file on pc-7"]
    assert mailbox.mail[0][1]["Subject"] == desk.notices("sam")[0]

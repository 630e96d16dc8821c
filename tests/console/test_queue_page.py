import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from pytest_django.asserts import assertContains, assertNotContains

from common import health
from common.models import Lane

HTMX = {"HX-Request": "true"}


def listed(page):
    return [int(id) for id in re.findall(r'<li id="row-(\d+)"', page.text)]


def test_the_queue_is_ordered_by_priority_then_age_with_the_first_case_beside_it(desk):
    low, older, newer = desk.alert("a", severity="low"), desk.alert("b"), desk.alert("c")
    on_vault = desk.alert("d", "vault")

    page = desk.browser("ana").get("/", follow=True)

    assert listed(page) == [on_vault.pk, older.pk, newer.pk, low.pk]
    assertContains(page, f'<article data-id="{on_vault.pk}"')


@pytest.mark.parametrize("tab", ["open", "auto"])
def test_scrolling_lists_every_case_once(desk, tab):
    state = "resolved" if tab == "auto" else "firing"
    levels = ["low", "high"]
    desk.send(
        [
            {"title": "a", "host": f"h{n}", "state": state, "severity": levels[n % 2]}
            for n in range(120)
        ]
    )
    browser = desk.browser("ana")

    seen = rows = listed(browser.get(f"/queues/security/?tab={tab}"))
    while rows := listed(
        browser.get(f"/queues/security/?tab={tab}&after={rows[-1]}", headers=HTMX)
    ):
        seen = seen + rows

    assert sorted(seen) == [case.pk for case in desk.cases()]


def test_new_and_reopened_cases_wait_behind_a_button(desk):
    desk.alert("Comes back", state="resolved")
    desk.alert("Already listed")
    browser = desk.browser("ana")
    poll = re.search(
        r'hx-get="(/queues/security/arrivals/[^"]+)', browser.get("/queues/security/").text
    )
    poll = poll[1].replace("&amp;", "&")
    assertNotContains(browser.get(poll), "new")

    desk.wait(seconds=5)
    desk.alert("Comes back")
    desk.alert("Already listed")
    desk.alert("Fresh")

    assertContains(browser.get(poll), "2 new")


def test_after_a_verdict_the_next_free_case_opens(desk):
    first, second, third = (desk.alert(title) for title in "abc")
    desk.call("ben", f"/cases/{second.pk}/claim", {})
    form = {"do": "noise", "version": first.version, "next": f"{second.pk} {third.pk}"}

    reply = desk.browser("ana").post(f"/cases/{first.pk}/act/", form, headers=HTMX)

    assert reply["HX-Push-Url"] == f"/cases/{third.pk}/?tab=open"
    assertContains(reply, f'id="row-{first.pk}" hx-swap-oob="delete"')


def test_two_analysts_are_led_to_different_cases_and_one_who_comes_second_moves_on(desk):
    cases = [desk.alert(title) for title in "abcd"]
    rows = " ".join(str(case.pk) for case in cases[1:])
    form = {"do": "noise", "version": cases[0].version, "next": rows}

    replies = [
        desk.browser(name).post(f"/cases/{cases[0].pk}/act/", form, headers=HTMX)
        for name in ("ana", "ben")
    ]

    assert [reply.context["case"] for reply in replies] == cases[1:3]
    assertContains(replies[1], "ana called it noise")
    assert desk.browser("sam").get("/queues/security/").context["case"] == cases[3]


def test_a_refusal_and_a_lapsed_session_come_back_in_words(desk, client):
    case = desk.alert()
    form = {"do": "noise", "version": case.version}
    desk.verdict(case, "real", by="ben")

    for browser, status, words in (
        (desk.browser("ana"), 409, "ben called it real"),
        (client, 401, "signed out"),
    ):
        reply = browser.post(f"/cases/{case.pk}/act/", form, headers=HTMX)
        assertContains(reply, words, status_code=status)


def test_what_senders_and_people_write_stays_text(desk):
    evil = "<script>x</script>"
    case = desk.alert(evil, evil, description=evil, user=evil, severity=evil)
    desk.verdict(case, "real", note=evil)
    proposal = desk.propose(case=case.pk, reason=evil, arguments={"host": evil}).json()
    desk.post(evil.encode())

    for path in (
        "/queues/security/?q=" + evil,
        f"/approvals/{proposal['id']}/",
        f"/cases/{case.pk}/record/",
        "/trail/",
        "/sources/",
    ):
        page = desk.browser("sam").get(path)
        assertContains(page, "&lt;script&gt;x")
        assertNotContains(page, evil)
        assert "default-src 'self'" in page["Content-Security-Policy"]


def test_earlier_alerts_of_a_case_can_all_be_read(desk):
    for batch in range(5):
        desk.send([{"title": "a", "mark": f"m{batch}-{n}"} for n in range(5)])
    browser, marks = desk.browser("ana"), []

    path = f"/cases/{desk.cases()[0].pk}/"
    while path:
        text = browser.get(path, headers=HTMX).text
        marks += re.findall(r"m\d-\d", text)
        path = next(iter(re.findall(r'hx-get="([^"]+/alerts/[^"]+)', text)), None)

    assert marks == [f"m{batch}-{n}" for batch in range(5) for n in range(5)][::-1]


def test_a_banner_and_healthz_say_when_workers_are_down(desk, client):
    for lane in Lane:
        health.beat(lane)
    assertNotContains(desk.browser("ana").get("/queues/security/"), "A worker is down")
    assert client.get("/healthz").status_code == 200

    desk.wait(seconds=31)

    assertContains(desk.browser("ana").get("/queues/security/"), "A worker is down")
    assert (client.get("/healthz").status_code, client.get("/healthz/web").status_code) == (
        503,
        200,
    )


@pytest.mark.parametrize("path", ["/queues/security/", "/approvals/", "/audits/", "/trail/"])
def test_more_rows_cost_no_more_queries(desk, path):
    desk.change_queue(audit_rate=1)
    browser, costs = desk.browser("sam"), []
    for batch in range(2):
        for n in range(1 + 8 * batch):
            desk.alert(f"Gone {chr(97 + n)}", f"gone-{batch}-{n}", state="resolved")
            desk.propose(case=desk.alert(chr(97 + n), f"h{batch}-{n}").pk)
        with CaptureQueriesContext(connection) as queries:
            assert browser.get(path).status_code == 200
        costs.append(len(queries))

    assert costs[1] <= costs[0]

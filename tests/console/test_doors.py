"""People see only their queues, through every door."""

import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver, reverse

from approvals import deadlines
from tests.helpers import api_calls, rule, taken_by
from tests.pages import PAGES, ROLES, SECRET, furnish

pytestmark = pytest.mark.promise(8)
OUTSIDERS = ("anonymous", "requester", "neighbour")
DEEDS = ("noise", "approve", "dismiss", "test", "retry", "unmap")


@pytest.fixture
def secrets(desk, claude):
    return furnish(desk)


def url_names(patterns, prefix=""):
    for pattern in patterns:
        if isinstance(pattern, URLResolver):
            yield from url_names(pattern.url_patterns, prefix + str(pattern.pattern))
        elif not (prefix + str(pattern.pattern)).lstrip("^").startswith(("api/", "v2/")):
            yield pattern.name or str(pattern.pattern)


def text_of(reply):
    return (b"".join(reply.streaming_content) if reply.streaming else reply.content).decode(
        "latin-1"
    )


def test_every_url_as_every_role(desk, secrets):
    assert set(url_names(get_resolver().url_patterns)) == PAGES.keys(), "List it in tests/pages.py"
    own = desk.alert("Same host, own queue", source="probes")
    tempting = (
        f"case={secrets['case']}&after={secrets['case']}&like={secrets['case']}&queue=security"
    )
    tempting += f"&letter={secrets['letter']}&into=alerts:scripts&action=wipe-laptop&tab=all"
    opened = {name: set() for name in PAGES}
    browsers = {role: desk.browser(name) if name else Client() for role, name in ROLES.items()}

    for name, page in PAGES.items():
        path = page.path(name, secrets)
        for role, browser in browsers.items():
            reply, where = browser.get(path, follow=True), f"{path} as {role}"
            is_refused = reply.status_code in (403, 404, 405, 410) or (
                reply.request["PATH_INFO"] == reverse("account_login")
                and page.roles != ROLES.keys()
            )
            assert reply.status_code != 500, where
            opened[name] |= set() if is_refused else {role}
            if role in OUTSIDERS:
                before = desk.events()
                replies = [reply, browser.get(f"{path}{'&' if '?' in path else '?'}{tempting}")]
                if page.subject:
                    replies += [browser.post(path, {"do": do, "name": "x"}) for do in DEEDS]
                    assert desk.events() == before, where
                assert not any(SECRET in text_of(each) for each in replies), where
            elif role == "supervisor" and page.shows:
                assert SECRET in text_of(reply), where

    assert {name: roles for name, roles in opened.items() if roles != PAGES[name].roles} == {}
    for path in f"/cases/{own.pk}/", "/sources/probes/", f"/sources/probes/mapping/?{tempting}":
        assert SECRET not in browsers["neighbour"].get(path).text
    assert browsers["neighbour"].get("/sidebar/").text.count(">1<") == 1


def test_every_call_as_an_outsider(desk, secrets):
    words = dict.fromkeys(["note", "reason", "text", "question", "digest"], "x")
    body = words | {"verdict": "noise", "decision": "approve", "arguments": {}, "minutes": 5}
    body |= {"outcome": "failed", "succeeded": True, "to": "olga", "queue": "uptime", "cases": [1]}
    desk.token("olga")
    before = desk.events()

    for method, route in (each.split() for each in api_calls() if "<" in each):
        path = re.sub("<.+?>", str(secrets[route.partition("s/")[0]]), route)
        sent = body | {"question": True} if route.endswith("messages") else body
        reply = desk.call(
            "olga", f"/{path}", taken_by(f"/{path}", sent) if method == "POST" else None
        )
        assert reply.status_code in (403, 404, 405), route
        assert SECRET not in reply.text, route
    assert desk.events() == before


def test_the_api_keeps_an_audit_blind(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true", rationale=SECRET)])
    desk.alert()

    assert [SECRET in desk.call(name, "/cases").text for name in ("ana", "sue")] == [True, False]


@pytest.mark.parametrize("name", ["olga", "max", "deploy-bot"])
def test_the_api_shows_nothing_of_another_queue(desk, secrets, name):
    case, proposal = f"/cases/{secrets['case']}", f"/proposals/{secrets['proposal']}"

    assert desk.call(name, f"/cases?q={SECRET}").json() == {"items": [], "next": None}
    assert desk.call(name, case).status_code == desk.call(name, proposal).status_code == 404
    assert desk.call(name, f"{case}/verdict", {"verdict": "noise"}).status_code in (403, 404)
    assert desk.propose(by=name, case=secrets["case"]).status_code in (403, 404)


def test_an_approver_that_a_proposal_reaches_sees_it_and_its_evidence_and_no_more(desk, secrets):
    desk.alert("A neighbour on the same host")
    browser, path = desk.browser("max"), f"/approvals/{secrets['proposal']}/"
    assert browser.get(path).status_code == 404

    desk.wait(hours=1)
    deadlines.sweep()

    page = browser.get(path).text
    assert f'tabindex="-1">{SECRET}</h2>' in page
    assert "A neighbour" not in page
    assert browser.get(f"/cases/{secrets['case']}/").status_code == 404
    assert SECRET not in browser.get("/trail/").text


def test_a_case_cannot_be_carried_into_another_queue_as_evidence(desk):
    desk.apply(users=[{"name": "ana", "groups": ["analysts", "operators"]}])

    assert desk.propose(case=desk.alert(source="probes").pk).status_code == 422

"""axe-core on every page, in both themes, and no page wider than a phone."""

import os

import pytest
from axe_playwright_python.base import AXE_SCRIPT

from tests.claude import finish
from tests.pages import PAGES, ROLES, furnish

WCAG = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"]
CHECK = """options => axe.run(options).then(found => found.violations
    .filter(each => ["serious", "critical"].includes(each.impact))
    .map(each => `${each.id}: ${each.nodes[0].html.slice(0, 120)}`))"""


@pytest.mark.any_size
def test_no_page_has_a_serious_violation(
    committed_desk, claude, live_server, new_page, monkeypatch
):
    # Playwright keeps an event loop on this thread, in which nothing else runs.
    monkeypatch.setitem(os.environ, "DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    desk, faults = committed_desk, []
    subjects = furnish(desk)
    claude.otherwise = finish()
    desk.think()
    page = new_page("about:blank")

    def check(where, rules):
        faults.extend(f"{where}: {each}" for each in page.evaluate(CHECK, {"runOnly": rules}))

    for name, each in PAGES.items():
        if not each.is_whole:
            continue
        role = next(r for r in ("anonymous", "supervisor", *ROLES) if r in (each.roles or ROLES))
        # Or the last page would go on polling, and be refused.
        page.goto("about:blank")
        page.context.clear_cookies()
        if ROLES[role]:
            session = desk.browser(ROLES[role]).cookies["watchdesk_session"]
            page.context.add_cookies(
                [{"name": session.key, "value": session.value, "url": live_server.url}]
            )
        page.emulate_media(color_scheme="light")
        page.set_viewport_size({"width": 1400, "height": 900})
        page.goto(live_server.url + each.path(name, subjects))
        page.evaluate(AXE_SCRIPT)
        check(name, WCAG)
        page.emulate_media(color_scheme="dark")
        page.set_viewport_size({"width": 375, "height": 700})
        check(f"{name}, dark, on a phone", WCAG)
        if page.evaluate("document.documentElement.scrollWidth") > 375:
            faults.append(f"{name} is wider than a phone")
        if name == "case":
            for popover in "more", "keys":
                page.evaluate("id => document.getElementById(id).showPopover()", popover)
                check(popover, WCAG)

    assert not faults, "\n".join(faults)

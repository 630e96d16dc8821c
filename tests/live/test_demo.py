import os
import re

import pytest
from playwright.sync_api import expect

from tests.live.desk import WATCHDESK, free_port

# .ci/run points this at a copy installed outside the checkout.
PROGRAM = os.environ.get("TEST_INSTALLED_WATCHDESK", WATCHDESK)
pytestmark = pytest.mark.any_size


def sign_in_as(live, name):
    live.http.cookies.clear()
    form = live.http.get("/accounts/login/").text
    csrf = re.search(r'name="csrfmiddlewaretoken" value="(\w+)', form)[1]
    live.http.post("/accounts/login/", data={"name": name, "csrfmiddlewaretoken": csrf})


def test_the_demo_is_lived_in_acts_on_its_sandbox_and_touches_no_real_desk(live, new_page):
    live.env["DATABASE_URL"] = f"postgresql://127.0.0.1:{free_port()}/never"
    live.start("demo", PROGRAM)

    sign_in_as(live, "ana")
    assert ">learned</span>" in live.http.get("/queues/security/?tab=auto&q=firewall").text

    sign_in_as(live, "sam")
    for path, words in {
        "/queues/security/": "<strong>Demo.</strong>",
        "/queues/uptime/?tab=auto": "Closed automatically",
        "/misses/security/": "which was real",
        "/trail/?kind=request": "Sent the request to",
        "/queues/front-desk/": "Send to finance",
        "/approvals/": "Approve and run",
        "/audits/": "Should a person have seen this?",
        "/runbooks/": "Malware found and not removed",
        "/static/watchdesk/console.js": "keydown",
    }.items():
        assert words in live.http.get(path).text, path
    assert int(re.search(r'id="count-audits"[^>]*>(\d+)', live.http.get("/sidebar/").text)[1]) <= 5

    page = new_page(live.url)
    page.get_by_role("button", name="as a supervisor").click()
    page.get_by_role("link", name="Erase every file on laptop-114").click()
    page.get_by_role("button", name="Approve and run").click()
    page.get_by_role("link", name="Sandbox target").click()
    expect(page.locator("li", has_text="Erase every file on laptop-114")).to_have_count(1)

    page.close()
    assert live.stop() == 0
    assert not (live.folder / "home").exists()

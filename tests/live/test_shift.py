"""The console in a real browser, as an analyst and a supervisor use it."""

import itertools
import re
import threading

import pytest
from playwright.sync_api import expect

from tests.helpers import config
from tests.live.desk import PASSWORD, eventually

KEYS = {"n": "noise", "e": "expected", "r": "real"}


def words(number):
    return "".join(chr(97 + int(digit)) for digit in str(number))


def test_fifty_cases_take_one_key_each_beside_a_colleague_and_a_stream(live, sign_in):
    live.apply(config())
    live.start()
    live.send([{"title": f"Waiting {words(n)}", "host": f"h{n}"} for n in range(70)])
    eventually(lambda: len(live.cases("state=open&limit=200")) == 70)
    ana = sign_in("ana")
    ana.wait_for_timeout(600)
    ben, done = sign_in("ben"), threading.Event()

    def stream():
        for n in itertools.takewhile(lambda _: not done.wait(0.1), itertools.count()):
            live.send({"title": f"Streaming {words(n)}", "host": f"s{n}", "severity": "high"})

    def answer(page, key):
        shown = page.locator("#pane article").get_attribute("data-id")
        page.keyboard.press(key)
        expect(page.locator("#pane article")).not_to_have_attribute("data-id", shown)
        return int(shown)

    sender, said = threading.Thread(target=stream), {}
    sender.start()
    try:
        for n, (key, verdict) in zip(range(50), itertools.cycle(KEYS.items()), strict=False):
            said[answer(ana, key)] = verdict
            if n == 20:
                expect(ana.get_by_role("button", name=re.compile(r"\d+ new"))).to_be_visible()
                expect(ana.locator(".row", has_text="Streaming")).to_have_count(0)
            if n % 4 == 0:
                assert answer(ben, "e") not in said
    finally:
        done.set()
        sender.join()

    assert len(said) == 50
    assert {pk: live.call("ana", f"/cases/{pk}")["verdict"] for pk in said} == said

    # A slip is undone with one key, and a draft outlives both.
    slipped = answer(ana, "n")
    ana.keyboard.press("m")
    ana.keyboard.type("half a thought")
    ana.keyboard.press("Escape")
    drafted = ana.locator("#pane article").get_attribute("data-id")
    ana.keyboard.press("z")
    expect(ana.locator("#pane article")).to_have_attribute("data-id", str(slipped))
    assert live.call("ana", f"/cases/{slipped}")["verdict"] is None
    ana.goto(f"{live.url}/cases/{drafted}/")
    expect(ana.get_by_label("Note")).to_have_value("half a thought")

    # A key does nothing to a case that a narrow window hides.
    ana.set_viewport_size({"width": 375, "height": 700})
    ana.goto(f"{live.url}/queues/security/?owner=nobody")
    held = []
    ana.route("**/act/*", lambda route: held.append(route))
    ana.keyboard.press("n")
    ana.wait_for_timeout(100)
    assert not held

    # Moving on does not abort an answer that is still on its way.
    ana.set_viewport_size({"width": 1400, "height": 900})
    ana.keyboard.press("c")
    ana.keyboard.press("j")
    ana.wait_for_timeout(100)
    held[0].continue_()
    expect(ana.locator(".toast")).to_contain_text("Claimed.")
    ana.unroute("**/act/*")
    with ana.expect_response(f"**/cases/{drafted}/watch/"):
        ana.goto(f"{live.url}/cases/{drafted}/")

    # A session that has ended is said, and the draft stays.
    # htmx logs the 401 that this asks for, and any other error must still fail the test.
    ana.evaluate("""() => {
        const log = console.error;
        console.error = (text, ...rest) => /Code 401 /.test(text) || log(text, ...rest);
    }""")
    ana.context.clear_cookies(name="watchdesk_session")
    ana.keyboard.press("n")
    expect(ana.locator(".toast.error")).to_contain_text("signed out")
    expect(ana.get_by_label("Note")).to_have_value("half a thought")


@pytest.mark.any_size
def test_no_key_is_lost_while_a_case_opens(live, sign_in):
    live.apply(config())
    live.start()
    ana, held = sign_in("ana"), []
    title, note = ana.locator("#pane .title"), ana.get_by_label("Note")
    live.send([{"title": "Laptop stolen", "severity": "high"}, {"title": "Printer jammed"}])

    # The first rows of an empty queue open in the page that is there.
    expect(ana.get_by_role("button", name="2 new")).to_be_visible()
    ana.evaluate("window.isTheSamePage = true")
    ana.keyboard.press("u")
    expect(title).to_have_text("Laptop stolen")
    assert ana.evaluate("window.isTheSamePage")

    # If the key that opens a note were lost, its letters would answer the case.
    note.fill("half a")
    ana.route("**/htmx*", lambda route: held.append(route))
    ana.reload(wait_until="commit")
    expect(note).to_be_visible()
    ana.keyboard.press("m")
    ana.keyboard.type(" thought")
    assert note.input_value() == "half a thought"
    held.pop().continue_()


@pytest.mark.any_size
def test_a_supervisor_on_a_phone_decides_within_two_taps_of_signing_in(live, sign_in, mailbox):
    desk = config()
    desk["users"][2]["email"] = "sam@example.com"
    live.env["WATCHDESK_SMTP_URL"] = mailbox.url
    live.apply(desk)
    live.start()
    page = sign_in("sam")
    page.get_by_role("button", name="Sign out").click()
    page.set_viewport_size({"width": 375, "height": 667})
    body = {"action": "wipe-laptop", "arguments": {"host": "pc-7"}, "reason": "Stolen"}
    proposal = live.call("ana", "/proposals", body)

    page.goto(re.search(r"http\S+", eventually(lambda: mailbox.mail)[0][1].get_content())[0])
    page.locator("input[name=login]").fill("sam")
    page.locator("input[name=password]").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Erase every file on pc-7")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.get_by_role("button", name="Approve").click()

    expect(page.get_by_text("You approved it.")).to_be_visible()
    assert len(live.call("ana", f"/proposals/{proposal['id']}")["decisions"]) == 1

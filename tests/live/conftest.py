import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.live.desk import PASSWORD, LiveDesk


@pytest.fixture
def live(tmp_path):
    desk = LiveDesk(tmp_path)
    yield desk
    desk.close()


@pytest.fixture
def new_page():
    """Opens a page in a browser session of its own. A script error or a CSP refusal fails."""
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("needs chromium on PATH")
    expect.set_options(timeout=20_000)
    errors = []

    def note(message):
        if message.type == "error" and "status of 4" not in message.text:
            errors.append(message.text)

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)

        def open_page(url):
            page = browser.new_context(viewport={"width": 1400, "height": 900}).new_page()
            page.on("pageerror", errors.append)
            page.on("console", note)
            page.goto(url)
            return page

        yield open_page
        browser.close()
    assert errors == []


@pytest.fixture
def sign_in(live, new_page):
    """Gives a person a password through their one-time link, and returns their page."""

    def choose_password(name):
        page = new_page(live.run("invite", name, "--port", str(live.port)).stdout.strip())
        for field in page.locator("input[type=password]").all():
            field.fill(PASSWORD)
        page.get_by_role("button", name="sign in").click()
        expect(page.get_by_role("button", name="Sign out")).to_be_visible()
        return page

    return choose_password

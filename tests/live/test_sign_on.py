import pytest
from oidc_provider_mock import User, run_server_in_thread
from playwright.sync_api import expect

from tests.helpers import config


@pytest.mark.any_size
def test_single_sign_on_and_a_download_in_a_real_browser(live, new_page, monkeypatch):
    """Only a browser enforces `form-action`, and only the real server streams across threads."""
    monkeypatch.setenv("AUTHLIB_INSECURE_TRANSPORT", "1")
    with run_server_in_thread(user_claims=[User(sub="kim", claims={"groups": ["SOC"]})]) as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        client = {"ISSUER": issuer, "CLIENT_ID": "desk", "CLIENT_SECRET": "for tests only"}
        live.env |= {f"WATCHDESK_OIDC_{name}": value for name, value in client.items()}
        live.apply(config() | {"sso_groups": [{"name": "SOC", "groups": ["analysts"]}]})
        live.start()
        page = new_page(f"{live.url}/exports/")
        # The provider's page would fetch its styles from another host.
        page.route(lambda url: "//127.0.0.1:" not in url, lambda route: route.fulfill(body=""))

        page.get_by_role("button", name="Use single sign-on").click()
        page.locator("button[value=kim]").click()

        expect(page.get_by_role("heading", name="Exports")).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the trail as CSV").click()
    assert "gave the right “analyst of security” to kim" in download.value.path().read_text()

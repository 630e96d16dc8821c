from tests.claude import KEY
from tests.console.test_doors import text_of
from tests.pages import PAGES, furnish


def test_no_page_or_download_shows_a_secret(desk, claude, settings, monkeypatch):
    settings.SMTP_URL = "smtp://desk:hunter2-mail@mail.example.com"
    settings.HEARTBEAT_URL = "https://monitor.example.com/hunter2-heartbeat"
    monkeypatch.setenv("WIPE_TOKEN", "hunter2-target")
    monkeypatch.setenv("SLACK_URL", "slack://hunter2-chat/b/c")
    desk.change_action(http={"url": "https://mdm.example.com/wipe", "token_env": "WIPE_TOKEN"})
    subjects = furnish(desk)
    desk.apply(channels=[{"name": "chat", "queue": "security", "apprise_env": "SLACK_URL"}])
    desk.post(f"{{broken {desk.token('scripts')}".encode())
    secrets = ["hunter2", KEY, settings.SECRET_KEY, desk.token("scripts"), desk.token("ana")]
    browser = desk.browser("ada")

    for name, page in PAGES.items():
        text = text_of(browser.get(page.path(name, subjects), follow=True))
        assert [secret for secret in secrets if secret in text] == [], name

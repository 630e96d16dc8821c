import re

from playwright.sync_api import expect

from tests.helpers import config, rule
from tests.live.desk import eventually

PASSWORD = "correct horse battery"


def choose_password(page):
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="sign in").click()
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    return page


def test_the_whole_job_from_webhook_to_trail(live, target, new_page):
    live.start()
    admin = new_page(re.search(r"http\S+/accounts/setup/\S+", live.log())[0])
    admin.get_by_label("Username").fill("root")
    expect(choose_password(admin).get_by_text("This desk has no queues yet")).to_be_visible()

    desk = config()
    desk["queues"][0]["audit_rate"] = 1
    desk["rules"] = [rule('title.startsWith("Backup")', "backups", rationale="It always retries.")]
    steps = [{"group": "supervisors", "within": "4s"}, {"group": "managers", "within": "1h"}]
    desk["actions"][0] |= {"http": {"url": target.url}, "approval": {"quorum": 2, "steps": steps}}
    live.apply(desk)

    def invited(name):
        admin.goto(f"{live.url}/people/")
        admin.get_by_role("row", name=re.compile(f"^{name} ")).get_by_role(
            "button", name="link"
        ).click()
        return choose_password(new_page(admin.locator(".notice pre").inner_text()))

    ana, sam, sue, max_ = map(invited, ["ana", "sam", "sue", "max"])

    # Webhook. New rows wait behind a button.
    live.send(
        [
            {"title": "Backup slow", "host": "files"},
            {"title": "Printer jammed", "host": "printer", "severity": "critical"},
            {"title": "Laptop stolen", "host": "pc-7", "severity": "high"},
        ]
    )
    expect(ana.get_by_role("button", name="2 new")).to_be_visible()
    expect(ana.locator(".row")).to_have_count(0)

    # Auto-close, with its reason.
    sam.get_by_role("link", name="Auto-closed").click()
    expect(sam.locator(".notice")).to_contain_text(
        "Rule backups (version 1, sam): It always retries."
    )

    # Audit.
    sue.get_by_role("link", name="Audits").click()
    expect(sue.locator("#pane")).not_to_contain_text("It always retries.")
    sue.get_by_role("button", name="Real").click()
    expect(sue.locator(".notice")).to_contain_text("Open, and owned by sue")

    # Verdicts, by keyboard. A draft survives a look elsewhere, and typing sets off no shortcut.
    ana.keyboard.press("u")
    title = ana.locator("#pane .title")
    expect(title).to_have_text("Printer jammed")
    ana.keyboard.press("m")
    ana.keyboard.type("never real")
    ana.keyboard.press("Escape")
    for key, opened in ("j", "Laptop stolen"), ("k", "Printer jammed"):
        ana.keyboard.press(key)
        expect(title).to_have_text(opened)
        expect(title).to_be_focused()
    expect(ana.get_by_label("Note")).to_have_value("never real")
    ana.get_by_role("button", name="Noise").dblclick(delay=200)
    expect(title).to_have_text("Laptop stolen")
    expect(ana.locator(".row")).to_have_count(2)
    ana.keyboard.press("r")
    expect(ana.locator(".notice")).to_contain_text("Open, and owned by ana")
    case_url = ana.url

    # Proposal.
    ana.keyboard.press("p")
    expect(ana.locator(".effect")).to_have_text("Erase every file on pc-7")
    ana.get_by_label("Why").fill("Left on a train")
    ana.get_by_role("button", name="Propose").click()
    expect(ana.get_by_role("button", name="Withdraw")).to_be_visible()
    expect(ana.get_by_role("button", name="Approve")).to_have_count(0)

    # Escalation: nobody answers, so it reaches a manager.
    expect(ana.locator(".timeline")).to_contain_text("escalated wipe-laptop to managers")
    ana.goto(case_url)

    # Approval. The second signature arrives under a page on which someone is typing.
    max_.goto(live.url)
    max_.get_by_role("link", name="Erase every file on pc-7").click()
    max_.get_by_label("Your reason").fill("Police report seen")
    sam.get_by_role("link", name="Approvals").click()
    sam.get_by_role("button", name="Approve").click()
    expect(max_.get_by_text("Needs 1 more")).to_be_visible()
    expect(max_.get_by_label("Your reason")).to_have_value("Police report seen")
    assert target.calls == []
    max_.get_by_role("button", name="Approve and run").click()

    # One execution, with its result on the case.
    expect(max_.get_by_text("It ran, once, and succeeded.")).to_be_visible()
    expect(ana.locator("#proposals")).to_contain_text("HTTP 200 wiped")

    # Trail.
    sam.get_by_role("link", name="Trail", exact=True).click()
    for who, what in [
        ("Watchdesk", "Closed the case (rule:backups)"),
        ("sue", "Answered the audit with “real”"),
        ("ana", "Gave the verdict “noise” never real"),
        ("ana", "Proposed wipe-laptop"),
        ("Watchdesk", "Escalated wipe-laptop to managers"),
        ("sam", "Approved wipe-laptop (1 of 2)"),
        ("max", "Approved wipe-laptop (2 of 2) Police report seen"),
        ("Watchdesk", "Recorded that wipe-laptop succeeded"),
    ]:
        expect(sam.get_by_role("row", name=f"{who} {what}")).to_have_count(1)
    eventually(lambda: "Waiting for the sealer: 0" in live.run("trail", "verify").stdout)
    assert [call["body"]["arguments"] for call in target.calls] == [{"host": "pc-7"}]
    assert "Traceback" not in live.log()

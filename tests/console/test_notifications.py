import base64

import pytest
from django.db import connection
from pytest_django.asserts import assertContains
from standardwebhooks import Webhook

from agents import pipeline
from common import health, secrets
from common.models import Lane
from console.models import Delivery, Notice
from console.notify import heartbeat, locks, news
from tests.helpers import rule

SECRET = "whsec_" + base64.b64encode(b"x" * 24).decode()


def channel(desk, **keys):
    desk.apply(channels=[{"name": "out", "queue": "security", **keys}])


@pytest.fixture
def chat(target, monkeypatch):
    """Apprise's own JSON service, pointed at the target."""
    monkeypatch.setenv("CHAT_URL", target.url.replace("http", "json"))
    return target


@pytest.fixture
def pager(desk, target, monkeypatch):
    monkeypatch.setenv("PD_KEY", "k" * 32)
    channel(desk, pagerduty_env="PD_KEY", url=target.url, page_from="high")
    return lambda: (
        desk.work() or [(c["body"]["event_action"], c["body"]["dedup_key"]) for c in target.calls]
    )


def test_approvers_get_a_mail_whose_link_opens_the_proposal_and_decides_nothing(desk, mailbox):
    desk.apply(users=[{"name": "sam", "groups": ["supervisors"], "email": "sam@x.test"}])

    proposal = desk.work(desk.propose().json())

    ((recipients, message),) = mailbox.mail
    assert (recipients, message["Subject"]) == (
        ["sam@x.test"],
        "Approval needed: Erase every file on pc-7",
    )
    link = message.get_content().split()[-1]
    assertContains(desk.browser("sam").get(link), "Erase every file on pc-7")
    assert desk.proposal(proposal)["decisions"] == []


def test_a_storm_becomes_one_digest(desk, mailbox):
    desk.apply(users=[{"name": "sam", "groups": ["supervisors"], "email": "sam@x.test"}])
    for n in range(40):
        desk.work(desk.propose(arguments={"host": f"pc-{n}"}).json())
    assert len(mailbox.mail) == 3

    desk.wait(seconds=60)
    desk.work()

    assert [message["Subject"] for _, message in mailbox.mail[3:]] == ["37 notices from Watchdesk"]
    assert (
        mailbox.mail[3][1]
        .get_content()
        .endswith("And 12 more: http://127.0.0.1:8000/approvals/\r\n")
    )
    assert len(desk.notices("sam")) == 40


def test_a_chat_channel_is_told_and_a_senders_text_pings_nobody(desk, chat):
    channel(desk, apprise_env="CHAT_URL")

    desk.work(desk.propose(arguments={"host": "<!channel> @everyone"}).json())

    (call,) = chat.calls
    assert call["body"]["message"].startswith(
        "Approval needed: Erase every file on <\u200b!channel> @\u200beveryone"
    )


def test_what_cannot_be_delivered_is_retried_and_then_waits_in_dead_letters(desk, chat):
    desk.change_action(approval={"steps": [{"group": "supervisors", "within": "100d"}]})
    desk.work()
    channel(desk, apprise_env="CHAT_URL")
    chat.status = 500
    desk.propose()
    for _ in range(4):
        desk.work()
        desk.wait(hours=12)
    assert len(chat.calls) == 3
    assertContains(desk.browser("sam").get("/notices/"), "The service did not take it")
    retry = {"retry": Delivery.objects.get().pk}
    assert desk.browser("olga").post("/notices/act/", retry).status_code == 404

    chat.status = 200
    desk.browser("sam").post("/notices/act/", retry)
    desk.work()

    assert (len(chat.calls), Delivery.objects.count()) == (4, 0)


@pytest.mark.promise(8)
def test_a_notice_goes_when_the_right_to_see_its_subject_does(desk):
    desk.work(desk.propose().json())
    assert (len(desk.notices("sue")), desk.notices("olga"), desk.notices("max")) == (1, [], [])

    desk.apply(users=[{"name": "sue"}])

    assert desk.notices("sue") == []


def test_supervisors_are_told_of_a_miss(desk):
    desk.apply(rules=[rule("true")])

    desk.verdict(desk.alert(), "real")
    desk.work()

    assert desk.notices("sue") == ["Watchdesk suspended rule:known after a miss."]


@pytest.mark.parametrize("ending", ["claim", "verdict"])
def test_a_severe_case_pages_at_once_until_it_is_claimed_or_closed(desk, pager, target, ending):
    desk.alert("Mild")
    desk.alert("Elsewhere", source="probes", severity="critical")
    case = desk.alert(severity="critical")
    ((_, key),) = pager()
    event = target.calls[0]["body"]
    assert (event["routing_key"], event["payload"]["severity"]) == ("k" * 32, "critical")
    assert event["payload"]["summary"] == "[critical] Disk full on web-1"
    desk.wait(minutes=10)
    assert pager() == [("trigger", key)] * 2

    desk.call(
        "ana", f"/cases/{case.pk}/{ending}", {"verdict": "noise"} if ending == "verdict" else {}
    )

    pager()
    desk.wait(hours=1)
    assert pager() == [("trigger", key)] * 2 + [("resolve", key)]


def test_a_case_that_worsens_or_is_released_pages_too(desk, pager):
    case = desk.alert()
    assert pager() == []
    desk.alert(severity="high")
    assert len(pager()) == 1

    for do in "claim", "release":
        desk.browser("ana").post(f"/cases/{case.pk}/act/", {"do": do})
        pipeline.drain()
        events = pager()

    assert [action for action, _ in events] == ["trigger", "resolve", "trigger"]


def test_in_a_storm_the_first_pages_go_at_once_and_the_rest_share_one(desk, chat):
    channel(desk, apprise_env="CHAT_URL", page_from="critical")
    for n in range(30):
        desk.alert(host=f"h{n}", severity="critical")
        desk.work()
    assert len(chat.calls) == 5

    desk.wait(seconds=60)
    desk.work()

    assert [call["body"]["title"] for call in chat.calls[5:]] == [
        "[critical] Disk full on h5 (and 24 more)"
    ]


def test_signed_webhooks_tell_of_verdicts_and_executions_with_the_senders_ids(
    desk, target, monkeypatch
):
    monkeypatch.setenv("HOOK_SECRET", SECRET)
    channel(desk, url=f"{target.base}/hook", secret_env="HOOK_SECRET")
    desk.change_action(http={"url": target.url})
    case = desk.alert(id="their-17")
    desk.verdict(desk.alert(source="probes"), "noise", by="olga")

    desk.verdict(case, "real")
    desk.work(desk.approved(case=case.pk))

    hooks = [
        Webhook(SECRET).verify(c["raw"], dict(c["headers"]))
        for c in target.calls
        if c["path"] == "/hook"
    ]
    assert [hook["type"] for hook in hooks] == ["case.verdict", "proposal.succeeded"]
    assert all(
        hook["data"]["case"]["alerts"] == [{"source": "scripts", "id": "their-17"}]
        for hook in hooks
    )


def test_a_proposer_gets_a_signed_callback(desk, target):
    desk.apply(
        users=[{"name": "deploy-bot", "groups": ["bots"], "service": True, "callback": target.url}]
    )

    desk.decide(desk.propose(by="deploy-bot").json(), "sam", "reject", alternative="Lock it")
    desk.work()

    (call,) = target.calls
    body = Webhook(secrets.signing_secret("user", "deploy-bot")).verify(
        call["raw"], dict(call["headers"])
    )
    assert (body["type"], body["data"]["proposal"]["feedback"]["alternative"]) == (
        "proposal.rejected",
        "Lock it",
    )


def test_the_heartbeat_stops_when_triage_stalls(desk, target, settings):
    settings.HEARTBEAT_URL = target.url

    def beats(*lanes):
        for lane in lanes:
            health.beat(lane)
        heartbeat.beat()
        return len(target.reads)

    assert (beats(Lane.OUTBOUND), beats(*Lane)) == (0, 1)
    desk.post({"title": "Stuck"})
    desk.wait(minutes=3)
    assert beats(*Lane) == 1
    pipeline.drain()
    assert beats(*Lane) == 2


def test_after_a_long_outage_a_page_still_ends_within_a_minute(desk, pager, target):
    desk.change_queue(claim_lasts="1d")
    case = desk.alert(severity="high")
    pager()
    target.status = 503
    desk.call("ana", f"/cases/{case.pk}/claim", {})
    for _ in range(20):
        pager()
        desk.wait(minutes=10)
    pager()

    target.status = 202
    desk.wait(seconds=30)

    assert (pager()[-1][0], Delivery.objects.count()) == ("resolve", 0)


def test_a_message_that_is_never_taken_holds_up_no_other(desk, target):
    channel(desk, url=target.url)
    target.status = 400
    for title in "ab":
        desk.verdict(desk.alert(title), "noise")

    desk.work()

    assert (len(target.calls), Delivery.objects.filter(due_at=None).count()) == (2, 2)


def test_news_that_another_worker_spread_first_is_not_told_again(desk, monkeypatch):
    desk.propose()
    told = []

    def overtake(name):
        monkeypatch.setattr(locks, "reverse", lambda name: None)
        news.spread()
        told.extend(Notice.objects.order_by("pk"))

    monkeypatch.setattr(locks, "reverse", overtake)
    news.spread()

    assert told
    assert list(Notice.objects.order_by("pk")) == told


def test_the_views_are_loaded_before_news_takes_the_write_lock(committed_desk, monkeypatch):
    committed_desk.propose()
    locked = []
    monkeypatch.setattr(locks, "reverse", lambda name: locked.append(connection.in_atomic_block))

    assert news.spread()
    assert locked == [False]

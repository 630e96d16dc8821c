import html
import re

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import User
from tests.helpers import rule
from tests.triage.test_teamwork import do, listed
from trail.events import Event
from trail.services import record
from triage import lifecycle


@pytest.fixture
def busy(desk):
    desk.apply(rules=[rule('title == "Routine"')])
    desk.alert("Old")
    desk.wait(days=3)
    for host in "abc":
        desk.alert("Routine", host)
    desk.teach("Flaky", times=3)
    slow, real, undone = desk.alert("Slow"), desk.alert("Real"), desk.alert("Undone")
    desk.wait(minutes=30)
    desk.verdict(slow, "expected"), desk.verdict(real, "real"), desk.verdict(undone, "noise")
    do(desk, undone, "undo")
    do(desk, desk.alert("Moved"), "move", queue="uptime")
    return desk


def test_each_figure_of_the_dashboard_links_to_just_the_cases_that_it_counts(busy):
    browser = busy.browser("sam")
    page = browser.get("/dashboard/security/")
    board = page.context["board"]

    def behind(link):
        return len(browser.get(link).context["listing"].rows)

    parts = [*board.outcomes, *board.backlog, *board.verdict_times]
    for part in parts + [bar.part for bar in board.intake.bars]:
        assert behind(part.link) == part.value, part
    outcomes = {part.kind: part.value for part in board.outcomes}
    assert outcomes == {"auto": 3, "noise": 3, "expected": 1, "real": 1, "waiting": 2}
    assert (board.period.alerts, board.open, board.oldest.title) == (11, 3, "Old")
    ((case, times, link),) = board.noisiest
    assert (case.title, times, behind(link)) == ("Flaky", "3 verdicts", 3)
    assert f"/rules/new/?case={case.pk}" in page.text
    (compared,) = re.findall(r'href="([^"]*compared=learner)"', page.text)
    assert behind(html.unescape(compared)) == board.agreement[0].compared > 0


def test_the_inbox_puts_the_soonest_deadline_first(busy):
    busy.propose()
    do(busy, busy.alert("Urgent", severity="critical"), "assign", to="sam")
    busy.work()

    duties = busy.browser("sam").get("/", follow=True).context["duties"]

    assert [duty.kind for duty in duties] == ["Late cases", "Your case", "Decide"]


def test_the_handover_shows_what_is_open_and_what_changed_this_shift(busy):
    do(busy, busy.cases()[0], "comments", text="Yesterday's news")
    busy.wait(hours=9)
    do(busy, busy.cases()[0], "comments", text="Ask the vendor")

    page = busy.browser("ben").get("/handover/security/")

    assert [case.title for case in page.context["groups"][0][1]] == ["Real"]
    assert ("Ask the vendor" in page.text, "Yesterday" in page.text) == (True, False)


def test_the_handover_counts_every_verdict_of_a_long_shift(busy):
    case, ana = busy.cases()[0], User.objects.get(username="ana")
    before = dict(busy.browser("ben").get("/handover/security/").context["verdicts"])
    with lifecycle.changing_cases():
        for _ in range(3_500):
            record(lifecycle.entry(Event.CASE_VERDICT, case, actor=ana, verdict="noise"))

    after = dict(busy.browser("ben").get("/handover/security/").context["verdicts"])

    assert after == before | {"noise": before.get("noise", 0) + 3_500}


def test_the_handover_says_when_a_list_is_cut_and_links_to_just_its_cases(busy):
    busy.send([{"title": "Flood", "host": f"host-{n}"} for n in range(11)])
    do(busy, busy.alert("Taken"), "claim")

    page = busy.browser("ben").get("/handover/security/")

    assert page.text.count("There are more in the queue.") == 1
    links = {title: link for title, _, link, _ in page.context["groups"]}
    assert listed(busy, links["In someone's hands"]) == ["Undone", "Taken"]


def test_merging_ticked_rows_warns_if_it_would_make_them_real(busy):
    other, third = busy.alert("Other"), busy.alert("Third")
    real = next(case for case in busy.cases() if case.title == "Real")

    def warns(*cases):
        page = busy.browser("ana").get("/queues/security/batch/", {"case": [c.pk for c in cases]})
        return "merging makes them all real" in page.text

    assert (warns(real, other), warns(other, third)) == (True, False)


def test_filters_live_in_the_url_and_can_be_saved(busy):
    busy.alert("Keys read", "vault", severity="high")
    busy.alert("Probe", None, ip="10.0.0.9")
    browser = busy.browser("ana")

    assert listed(busy, "severity=high") == ["Keys read"]
    assert listed(busy, "entity=VAULT") == ["Keys read", "Probe"]
    assert listed(busy, "owner=ana&source=scripts&q=real") == ["Real"]
    assert browser.get("/queues/security/?since=yesterday").status_code == 422
    browser.post("/queues/security/views/?severity=high", {"name": "Urgent ones"})
    assert '?tab=open&amp;severity=high">Urgent ones' in browser.get("/inbox/").text
    assert "Urgent ones" not in busy.browser("ben").get("/inbox/").text
    assert "Probe" in browser.get("/entity/?name=vault").text
    assert busy.browser("olga").get("/entity/?name=vault").status_code == 404


@pytest.mark.parametrize("tab", ["open", "all", "open&q=case"])
def test_paging_repeats_and_skips_nothing(desk, tab):
    severities = "low", "high"
    desk.send(
        [{"title": "Case", "host": f"h{n}", "severity": severities[n % 2]} for n in range(120)]
    )
    browser, seen = desk.browser("ana"), []

    for _ in range(3):
        after = f"&after={seen[-1]}" if seen else ""
        seen += [
            c.pk for c in browser.get(f"/queues/security/?tab={tab}{after}").context["listing"].rows
        ]

    assert sorted(seen) == [case.pk for case in desk.cases()]


LISTS = (
    "/queues/security/ /queues/security/?tab=all /queues/security/?tab=mine /inbox/ /notices/ "
    "/queues/security/batch/ /approvals/ /audits/ /trail/ /rules/ /sources/ /runbooks/ /agents/ "
    "/requests/ /dashboard/security/ /handover/security/ /entity/?name=web-1"
).split()


def test_list_pages_use_a_constant_number_of_queries(desk):
    desk.change_queue(audit_rate=1, front_desk=True)
    browser = desk.browser("sam")

    def queries_after_adding(words):
        for word in words:
            desk.apply(rules=[rule(f'title == "Routine {word}"', word, owner="sue")])
            desk.alert(f"Routine {word}"), desk.teach(f"Flaky {word}"), desk.post(b"?")
            do(desk, desk.alert(f"Mine {word}", severity="high"), "assign", to="sam")
            desk.propose(case=desk.alert(f"Theirs {word}").pk)
            desk.runbook(f"{word}.md", "Text"), desk.call("sam", "/requests", {"text": word})
        desk.work()
        counts = {}
        for path in LISTS:
            with CaptureQueriesContext(connection) as queries:
                assert browser.get(path).status_code == 200
            counts[path] = len(queries)
        return counts

    assert queries_after_adding(["one", "two"]) == queries_after_adding(["three", "four", "five"])

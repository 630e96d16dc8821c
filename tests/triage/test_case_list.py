import random
from itertools import cycle

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from console.views import trail as trail_page
from trail.models import Entry
from triage import selectors
from triage.models import Case


def titles(desk, query):
    return [case["title"] for case in desk.call("ana", f"/cases?{query}").json()["items"]]


def test_paging_repeats_and_skips_nothing_while_cases_arrive_and_close(desk):
    desk.send([{"title": "a", "host": f"h{n}"} for n in range(25)])
    expected = [case.pk for case in reversed(desk.cases())]

    seen, cursor = [], ""
    while cursor is not None:
        page = desk.call("ana", f"/cases?state=open&q=&limit=5&cursor={cursor}").json()
        seen += [case["id"] for case in page["items"]]
        desk.call("ana", f"/cases/{seen[-1]}/verdict", {"verdict": "noise"})
        desk.alert(host=f"new-{len(seen)}")
        cursor = page["next"]

    assert seen == expected


@pytest.mark.by_database
@pytest.mark.parametrize("state", ["", "open", "closed"])
def test_pages_merge_the_readers_queues_and_hold_no_other(desk, monkeypatch, state):
    monkeypatch.setattr(trail_page, "PAGE", 4)
    desk.apply(
        users=[{"name": "ana", "groups": ["analysts", "operators"]}],
        queues=[{"name": "hidden", "supervisors": ["managers"]}],
        sources=[{"name": "unseen", "format": "generic", "queue": "hidden"}],
    )
    dice = random.Random(1)
    for n in range(16):
        source = dice.choice(["scripts", "probes", "unseen"])
        desk.alert(host=f"h{n}", source=source, state=dice.choice(["firing", "resolved"]))
    theirs = [case for case in reversed(desk.cases()) if case.queue.name != "hidden"]

    seen, cursor = [], ""
    while cursor is not None:
        page = desk.call("ana", f"/cases?state={state}&limit=2&cursor={cursor}").json()
        seen, cursor = seen + [case["id"] for case in page["items"]], page["next"]
    assert seen == [case.pk for case in theirs if state in ("", case.state)]

    seen, older, ana = [], "", desk.browser("ana")
    while older is not None:
        page = ana.get(f"/trail/?kind=case&before={older}").context
        seen, older = seen + [line.entry.pk for line in page["lines"]], page["older"]
    entries = Entry.objects.filter(case_id__in=[case.pk for case in theirs]).order_by("-pk")
    assert seen == [entry.pk for entry in entries]


@pytest.mark.by_database
@pytest.mark.parametrize("first", ["open", "closed"])
def test_a_case_that_changes_its_state_between_any_two_queries_is_listed_once(desk, first):
    case, ana = desk.alert(), desk.user("ana")
    states = cycle([first, "closed" if first == "open" else "open"])

    def change(execute, sql, *arguments):
        if not sql.startswith("UPDATE"):
            Case.objects.update(state=next(states))
        return execute(sql, *arguments)

    # Logged queries all pass through Django's cursor, and so through the wrapper.
    with CaptureQueriesContext(connection), connection.execute_wrapper(change):
        assert selectors.newest_ids(ana, None, case.pk + 1) == [case.pk]


@pytest.mark.by_database
def test_the_longest_page_knows_that_there_is_more(desk):
    desk.send([{"title": "a", "host": f"h{n}"} for n in range(201)])

    page = desk.call("ana", "/cases?limit=200").json()

    assert (len(page["items"]), titles(desk, f"cursor={page['next']}")) == (200, ["a"])


def test_no_state_means_every_state(desk):
    desk.verdict(desk.alert("a"), "noise")
    desk.alert("b")

    assert titles(desk, "") == titles(desk, "state=&q=&limit=&cursor=") == ["b", "a"]
    assert titles(desk, "state=closed") == ["a"]


def test_search_finds_words_of_any_alert_in_any_case_and_treats_them_as_text(desk):
    desk.alert("Überlast 100% bei Job 17", description="see runbook_7")
    desk.alert("Überlast 100% bei Job 4711")
    desk.alert("Other", "db-1")

    for query in "ÜBERLAST", "job+4711", "100%25", "runbook_7", "WEB-1":
        assert len(titles(desk, f"q={query}")) == 1, query
    for query in "o_her", "o%25r", "%00", "other+web-1":
        assert titles(desk, f"q={query}") == [], query


@pytest.mark.parametrize("query", ["limit=201", "limit=0", "cursor=abc", "state=gone"])
def test_a_bad_parameter_is_named(desk, query):
    response = desk.call("ana", f"/cases?{query}")

    assert response.status_code == 422
    assert response.json()["detail"].startswith(query.partition("=")[0])


@pytest.mark.parametrize(
    "path", ["/cases/" + "9" * 30, "/proposals/" + "9" * 30, "/requests/" + "9" * 30, "/nothing"]
)
def test_what_is_not_there_is_a_404_with_a_detail(desk, path):
    response = desk.call("ana", path)

    assert (response.status_code, bool(response.json()["detail"])) == (404, True)


def test_a_wrong_method_and_a_missing_body_are_refused_in_words(desk):
    assert desk.call("ana", "/proposals").json()["detail"] == "This call takes POST."
    assert desk.call("ana", "/proposals", b"").json()["detail"] == "body: this is required."


def test_a_longer_page_takes_no_more_queries(desk):
    for host in "abcdef":
        desk.call("ana", f"/cases/{desk.alert('Disk', host).pk}/claim", {})

    def queries(limit):
        with CaptureQueriesContext(connection) as asked:
            items = desk.call("ana", f"/cases?limit={limit}").json()["items"]
        assert [item["owner"] for item in items] == ["ana"] * limit
        return len(asked)

    assert queries(6) == queries(1)

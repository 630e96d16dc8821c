import json

import pytest
from django.db import OperationalError
from hypothesis import given
from hypothesis import strategies as st

from agents import pipeline
from tests.helpers import at_once
from triage.intake import bodies
from triage.models import Alert, DeadLetter

ANY_JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(st.characters(), max_size=30)
    | st.sampled_from(["\x00", "\ud800", "0001-01-01T00:00:00+14:00", "9" * 19, "resolved"]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3)
    ),
    max_leaves=5,
)


@pytest.mark.promise(1)
@pytest.mark.parametrize(
    "body",
    [
        b'[{"title": "a"}, {"title": "b"}]',
        b'{"title": "a"}\n\n{"title": "b"}\n',
        b'\xef\xbb\xbf[\r\n{"title": "a"},\r\n{"title": "b"}\r\n]',
        b"title,host\na,h\nb,h\n",
    ],
)
def test_a_202_means_stored_before_any_worker_runs(desk, body):
    response = desk.post(body)

    assert (response.status_code, response.json()["accepted"]) == (202, 2)
    assert list(Alert.objects.order_by("pk").values_list("title", flat=True)) == ["a", "b"]


def test_each_source_needs_its_own_token(desk, client):
    path, body = "/sources/scripts/alerts", {"title": "a"}

    assert client.post(f"/api/v1{path}", body, "application/json").status_code == 401
    assert desk.call("ana", path, body).status_code == 401
    assert desk.call("probes", path, body).status_code == 403
    assert desk.call("scripts", "/cases").status_code == 401
    assert not Alert.objects.exists()


def test_other_fields_are_kept(desk):
    case = desk.alert(ticket={"n": 12345678901234567890})

    assert json.loads(case.alerts.get().original)["ticket"] == {"n": 12345678901234567890}


@pytest.mark.parametrize("more", [{}, {"time": "2026-03-02T11:00:00Z"}])
def test_a_retry_with_an_id_counts_once(desk, more):
    alert = {"title": "a", "id": 7, **more}
    desk.send([alert, alert])
    desk.wait(minutes=5)

    assert desk.send(alert) == {"accepted": 1, "repeats": 1, "dead_letters": 0}
    assert desk.cases()[0].alert_count == 1


def test_identical_alerts_with_no_id_all_count(desk):
    alert = {"title": "a", "time": desk.ago(minutes=1)}
    desk.send([alert, alert])
    desk.send(alert)

    assert desk.cases()[0].alert_count == 3


@pytest.mark.parametrize("news", [{"severity": "critical"}, {"state": "resolved"}, {"host": "b"}])
def test_the_same_id_with_news_is_not_a_retry(desk, news):
    desk.send({"title": "a", "id": "x"})

    assert desk.send({"title": "a", "id": "x", **news})["repeats"] == 0


def test_two_sources_may_use_the_same_id(desk):
    desk.send({"title": "a", "id": "x"})

    assert desk.send({"title": "a", "id": "x"}, "probes")["repeats"] == 0


def test_a_daily_script_with_a_fixed_id_is_heard_each_day(desk):
    desk.send({"title": "Backup failed", "id": "backup"})
    desk.wait(days=1)
    desk.send({"title": "Backup failed", "id": "backup"})

    assert len(desk.cases()) == 2


def test_retries_that_race_count_once(committed_desk):
    desk = committed_desk
    desk.token("scripts")

    replies = at_once(*[lambda: desk.post({"title": "a", "id": "x"})] * 4)

    assert [reply.status_code for reply in replies] == [202] * 4
    assert Alert.objects.count() == 1


@pytest.mark.promise(1)
@pytest.mark.parametrize(
    ("fields", "oddity"),
    [
        ({"title": "a\x00b \ud83d"}, ""),
        ({"title": "a", "time": "yesterday-ish"}, "time 'yesterday-ish' is unreadable"),
        ({"title": "a", "time": "03/04/2026"}, "is ambiguous"),
        ({"title": "a", "severity": 3}, "counts as medium"),
        ({"title": "a", "state": "maybe"}, "counts as firing"),
        ({"title": "a" * 100_000}, "cut to 500"),
        ({"host": "h"}, "no title"),
    ],
)
def test_an_odd_field_does_not_cost_the_alert(desk, fields, oddity):
    desk.send(fields)

    (case,) = desk.cases()
    assert case.state == "open"
    assert oddity in case.alerts.get().oddities
    assert json.loads(case.alerts.get().original) == fields
    assert desk.browser("ana").get(f"/cases/{case.pk}/").status_code == 200


@pytest.mark.promise(1)
def test_any_json_in_any_field_ends_in_a_case(desk):
    names = "title time host ip user severity state description id link other".split()
    labels = st.dictionaries(st.sampled_from(["alertname", "instance", "severity"]), ANY_JSON)
    outer = "status annotations startsAt endsAt fingerprint generatorURL".split()

    @given(
        st.dictionaries(st.sampled_from(names), ANY_JSON, min_size=1),
        st.fixed_dictionaries(
            {"labels": labels | ANY_JSON}, optional=dict.fromkeys(outer, ANY_JSON)
        ),
    )
    def check(generic, prometheus):
        assert desk.send(generic)["accepted"] == 1
        assert desk.send({"alerts": [prometheus]}, "prometheus")["accepted"] == 1

    check()
    assert sum(case.alert_count for case in desk.cases()) == Alert.objects.count()
    assert not [case for case in desk.cases() if case.state == "new" or case.guard == "incomplete"]


@pytest.mark.promise(1)
@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (b'{"title": "a"', "not valid JSON"),
        (b"", "empty"),
        (b"\xff\xfe{", "'title' column"),
        (b"name,host\na,b", "'title' column"),
        (b"[5]", "must be a JSON object"),
        pytest.param(b"[" * 5000 + b"]" * 5000, "nested more than", id="deep"),
        pytest.param(b"[" * 1_000_000, "nested more than", id="deeper than the stack"),
        (b'{"title": "a", "x": ' + b"[" * 200 + b"]" * 200 + b"}", "nested more than"),
    ],
)
def test_an_unreadable_body_is_refused_by_name_and_kept(desk, body, cause):
    response = desk.post(body)

    assert response.status_code == 400
    assert cause in response.json()["detail"]
    assert bytes(DeadLetter.objects.get().body) == body
    assert cause.split()[-1] in desk.browser("ana").get("/sources/").text


@pytest.mark.promise(1)
def test_one_bad_record_does_not_sink_its_batch(desk):
    receipt = desk.send(b'{"title": "a", oops}\n{"title": "b"}\n17\n')

    assert receipt == {"accepted": 1, "repeats": 0, "dead_letters": 2}
    assert bytes(DeadLetter.objects.get().body) == b'{"title": "a", oops}\n17'


@pytest.mark.promise(1)
def test_a_dead_letter_is_retried_once_after_its_source_is_mended(desk):
    assert desk.post({"title": "a"}, "prometheus").status_code == 400
    retry = f"/dead-letters/{DeadLetter.objects.get().pk}/act/"
    assert "still cannot be read" in desk.browser("sam").post(retry, follow=True).text
    desk.apply(sources=[{"name": "prometheus", "format": "generic", "queue": "security"}])

    assert desk.browser("ana").post(retry).status_code == 403
    assert desk.browser("sam").post(retry).status_code == 302
    assert desk.browser("sam").post(retry).status_code == 404

    pipeline.drain()
    assert [case.alert_count for case in desk.cases()] == [1]


def test_a_body_may_be_ten_megabytes_and_no_more(desk):
    def body(size):
        return b'{"title": "a", "pad": "' + b"x" * (size - 25) + b'"}'

    assert desk.post(body(10 * 2**20)).status_code == 202
    refused = desk.post(body(10 * 2**20 + 1))
    assert (refused.status_code, refused.json()["detail"]) == (413, "A body may be 10 MB.")


@pytest.mark.promise(1)
def test_a_sender_is_told_to_retry_while_the_database_is_away(desk, monkeypatch):
    def away(*_):
        raise OperationalError("gone")

    monkeypatch.setattr(bodies, "store", away)

    response = desk.post({"title": "a"})

    assert (response.status_code, response["Retry-After"]) == (503, "5")


def test_a_retried_body_that_fires_and_resolves_counts_once(desk):
    body = [{"title": "a", "id": 1}, {"title": "a", "id": 1, "state": "resolved"}]

    assert [desk.send(body)["repeats"] for _ in range(3)] == [0, 2, 2]
    assert desk.send(body[0])["repeats"] == 0
    assert [(case.state, case.alert_count) for case in desk.cases()] == [("open", 3)]


def test_a_byte_that_is_not_utf_8_does_not_cost_the_alert(desk):
    desk.send(b'{"title": "caf\xe9"}\n{"title": \xe9}')

    assert [case.title for case in desk.cases()] == ["caf\ufffd"]
    assert bytes(DeadLetter.objects.get().body) == b'{"title": \xe9}'

"""The commit that small bodies share."""

import json
import os

import psycopg
import pytest
from django.db import OperationalError, connection
from django.db.backends.base.base import BaseDatabaseWrapper

from tests.helpers import at_once
from triage.intake import bodies
from triage.models import Alert, DeadLetter
from watchdesk import webhooks

pytestmark = pytest.mark.promise(1)


@pytest.fixture
def post(committed_desk):
    token = committed_desk.token("scripts")

    def make(body, token=token):
        raw = body if isinstance(body, bytes) else json.dumps({"title": body}).encode()
        return webhooks.Post("scripts", {"authorization": f"Bearer {token}"}, {}, raw)

    return make


def statuses(*posts):
    return [reply.status for reply in webhooks._replies(list(posts))]


def committed():
    """As another connection sees them."""
    return at_once(lambda: sorted(Alert.objects.values_list("title", flat=True)))[0]


@pytest.fixture
def commits(monkeypatch):
    """Each commit takes the next of these: an error to raise in its place, or None."""
    script, commit = [], BaseDatabaseWrapper._commit

    def scripted(self):
        if error := script.pop(0) if script else None:
            raise error
        return commit(self)

    monkeypatch.setattr(BaseDatabaseWrapper, "_commit", scripted)
    yield script
    script.clear()


def test_bodies_that_wait_together_cost_one_commit(post, commits):
    commits += [None] * 3

    assert statuses(post("a"), post("b"), post("c")) == [202] * 3

    assert (len(commits), committed()) == (2, ["a", "b", "c"])


def test_a_bad_body_or_token_costs_the_others_nothing(post):
    replies = statuses(post("a"), post(b"{broken"), post("x", token="wrong"), post("b"))

    assert (replies[0], replies[1] // 100, replies[2:]) == (202, 4, [401, 202])
    assert committed() == ["a", "b"]
    assert [bytes(letter.body) for letter in DeadLetter.objects.all()] == [b"{broken"]


def test_a_body_that_crashes_intake_fails_alone(post, monkeypatch):
    store = bodies.store

    def store_then_crash(source, alerts):
        stored = store(source, alerts)
        assert alerts[0].title != "poison"
        return stored

    monkeypatch.setattr(bodies, "store", store_then_crash)

    assert statuses(post("a"), post("poison"), post("b")) == [202, 500, 202]
    assert committed() == ["a", "b"]


def test_with_no_commit_there_is_no_2xx(post, commits):
    commits += [OperationalError("disk full")] * 9

    replies = webhooks._replies([post("a"), post("b")])

    assert [(each.status, each.headers) for each in replies] == [(503, {"Retry-After": "5"})] * 2
    assert committed() == []


def test_after_a_failed_commit_each_body_is_stored_once(post, commits):
    commits.append(OperationalError("disk full"))

    assert statuses(post("a"), post("b")) == [202, 202]
    assert committed() == ["a", "b"]


def test_the_first_bodies_after_a_restart_are_stored(post):
    """The thread's connection still looks open."""
    assert statuses(post("before")) == [202]
    if connection.vendor == "postgresql":
        with psycopg.connect(os.environ["TEST_DATABASE_URL"]) as server:
            pid = connection.connection.info.backend_pid
            server.execute("SELECT pg_terminate_backend(%s, 5000)", [pid])
    else:
        connection.close()

    assert statuses(post("a"), post("b")) == [202, 202]
    assert committed() == ["a", "b", "before"]

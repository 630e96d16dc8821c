"""The database refuses one piece of work each time, as after a statement's time-out."""

from contextlib import suppress
from unittest.mock import Mock

import pytest
from django.db import OperationalError

from agents import coordinator, pipeline, tasks
from common import clock
from tests.helpers import rule
from triage import neighbours, requests, reviews
from triage.models import Case

pytestmark = pytest.mark.promise(2)


def sweep_for_minutes(desk):
    for _ in range(5):
        with suppress(OperationalError):
            pipeline.drain()
        desk.wait(minutes=2)
        with suppress(OperationalError):
            tasks.release_late.run()


def fail(monkeypatch, module, name, when):
    work = getattr(module, name)

    def failing(given):
        if when(given):
            raise OperationalError
        return work(given)

    monkeypatch.setattr(module, name, failing)


def standing(case):
    case.refresh_from_db()
    return case.state, case.guard


@pytest.fixture
def near(desk):
    desk.switch(learned_closing=True)
    desk.teach("Rare", times=3)
    case = desk.alert("Rare")
    assert case.is_closed
    return case


def test_a_waiting_alert_and_a_real_cases_neighbour_reach_people(desk, near, monkeypatch):
    real = desk.alert("Shell opened")
    monkeypatch.setattr(coordinator, "judge", Mock(side_effect=OperationalError))
    monkeypatch.setattr(requests, "release_unrouted", Mock(side_effect=OperationalError))
    monkeypatch.setattr(pipeline, "judge_expired", Mock(side_effect=OperationalError))

    desk.post({"title": "Waiting", "host": "other"})
    desk.verdict(real, "real")
    sweep_for_minutes(desk)

    assert standing(near) == standing(Case.objects.get(title="Waiting")) == ("open", "late")


def test_passing_trouble_leaves_an_alert_to_be_judged_as_it_is_grouped(desk, monkeypatch):
    monkeypatch.setattr(coordinator, "judge", Mock(side_effect=OperationalError))
    desk.post({"title": "Waiting"})

    with pytest.raises(OperationalError):
        pipeline.step()

    assert not Case.objects.exists()


def test_one_real_cases_review_does_not_hold_up_anothers(desk, near, monkeypatch):
    stuck, real = desk.alert("Shell opened", "other"), desk.alert("Key stolen")
    fail(monkeypatch, neighbours, "learned_closes_near", lambda case: case == stuck)

    desk.verdict(stuck, "real")
    desk.verdict(real, "real")
    sweep_for_minutes(desk)

    assert standing(near)[0] == "open"


@pytest.mark.parametrize("is_due", [False, True])
def test_a_new_rule_reaches_waiting_cases_past_one_that_is_stuck(desk, monkeypatch, is_due):
    stuck, known = desk.alert("Stuck", source="probes"), desk.alert("Known")
    for name in "changing", "judge":
        fail(monkeypatch, coordinator, name, lambda cases: stuck in cases)
    monkeypatch.setattr(reviews, "BATCH", 1)
    if is_due:
        Case.objects.filter(pk=stuck.pk).update(due_at=clock.now())
    else:
        reviews.ask(reviews.Of.QUEUE, stuck.queue_id)

    desk.apply(rules=[rule('title == "Known"')])
    sweep_for_minutes(desk)

    assert standing(known)[0] == "closed"

import random

import pytest
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.test.utils import CaptureQueriesContext

from agents import coordinator, pipeline
from agents.learner import facts
from common.errors import Invalid
from tests.helpers import at_once, config, rule
from triage import lifecycle, rekeying, reviews, signatures
from triage.models import Case, Review
from triage.vocabulary import Guard

pytestmark = pytest.mark.by_database


def standings():
    return set(Case.objects.values_list("pk", "state", "closer", "guard", "advised", "priority"))


def note_looks(monkeypatch, meanwhile=lambda: None):
    looked_at, changing = [], coordinator.changing

    def noted(cases):
        looked_at.extend(case.entity for case in reversed(cases))
        found = changing(cases)
        meanwhile()
        return found

    monkeypatch.setattr(coordinator, "changing", noted)
    return looked_at


def test_a_new_rule_reaches_every_waiting_case_a_batch_at_a_time(desk, monkeypatch):
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(7)])
    monkeypatch.setattr(reviews, "BATCH", 2)

    desk.apply(rules=[rule("true")])
    assert not any(case.due_at for case in desk.cases())
    pipeline.drain()

    assert {case.closer for case in desk.cases()} == {"rule:known"}
    assert not Review.objects.exists()


def test_a_review_ends_though_cases_keep_coming(desk, monkeypatch):
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(3)])
    monkeypatch.setattr(reviews, "BATCH", 2)
    desk.apply(rules=[rule('host == "h0"')])

    for wave in range(4):
        desk.post([{"title": "Known", "host": f"w{wave}-{n}"} for n in range(3)])
        pipeline.step()

    assert not Review.objects.exists()
    assert [case.entity for case in desk.cases() if case.closer] == ["h0"]


def test_a_review_that_cannot_be_judged_ends_and_leaves_its_cases_to_people(desk, monkeypatch):
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(3)])
    desk.apply(rules=[rule("true")])
    monkeypatch.setattr(coordinator, "judge", lambda cases: 1 / 0)

    pipeline.drain()

    assert {(case.state, case.guard) for case in desk.cases()} == {("open", Guard.INCOMPLETE)}
    assert not Review.objects.exists()


@pytest.mark.parametrize("seed", range(3))
def test_reviews_leave_open_cases_as_judging_them_all_would(desk, seed):
    dice, hosts = random.Random(seed), ["a", "b", "c", "d", "vault", "build-1"]
    desk.switch(learned_closing=seed == 0)
    desk.send([{"title": title, "host": host} for title in ("Scan", "Fan") for host in hosts])

    def say():
        case = desk.alert(dice.choice(["Scan", "Fan"]), dice.choice(hosts))
        desk.verdict(case, dice.choice(["noise"] * 5 + ["real"]))

    def change_asset():
        criticality = dice.choice(["low", "high", "critical"])
        desk.apply(assets=[{"name": dice.choice("abcd"), "criticality": criticality}])

    def change_rule():
        desk.apply(rules=[rule(f'host == "{dice.choice(hosts)}"')])

    def switch():
        desk.switch(**{dice.choice(["learned_closing", "closing_stopped"]): dice.random() < 0.5})

    for change in dice.choices([say, say, say, change_asset, change_rule, switch], k=20):
        change()
        asked = set().union(
            *(reviews.Turn([each]).cases for each in Review.objects.exclude(of="neighbours"))
        )
        pipeline.drain()
        reviewed = standings()
        with transaction.atomic():
            coordinator.judge(list(lifecycle.waiting().filter(pk__in=[c.pk for c in asked])))
            assert standings() == reviewed
            transaction.set_rollback(True)
        desk.wait(minutes=2)


def test_a_review_writes_only_the_cases_that_change(desk):
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(3)])
    others = Case.objects.exclude(search_text__contains="h1").order_by("pk")
    before = list(others.values())

    desk.apply(rules=[rule('host == "h1"')])
    pipeline.drain()

    assert [case.entity for case in desk.cases() if case.closer] == ["h1"]
    assert list(others.values()) == before


def test_people_answer_while_a_review_looks_and_their_word_stands(committed_desk, monkeypatch):
    desk = committed_desk
    answered, other = desk.alert(host="h0"), desk.alert(host="h1")
    desk.apply(rules=[rule("true")])
    gather = facts.gather

    def answer_meanwhile(cases):
        if not connection.in_atomic_block:
            at_once(lambda: desk.verdict(answered, "expected"))
        return gather(cases)

    learner = next(agent for agent in coordinator.AGENTS if agent.name == "learner")
    monkeypatch.setitem(vars(learner), "gather", answer_meanwhile)
    pipeline.drain()

    assert [(c.pk, c.is_closed, c.verdict, c.closer) for c in desk.cases()] == [
        (answered.pk, True, "expected", ""),
        (other.pk, True, "", "rule:known"),
    ]


def test_looking_writes_nothing(desk):
    desk.alert()
    desk.apply(rules=[rule("true")])

    with CaptureQueriesContext(connection) as queries:
        assert coordinator.changing(desk.cases()) == [desk.cases()[0].pk]

    assert {query["sql"].split()[0] for query in queries} <= {"SELECT", "SAVEPOINT", "RELEASE"}


def test_a_large_case_keeps_what_a_review_read_of_it(desk, monkeypatch):
    case = desk.alert()
    monkeypatch.setattr(coordinator, "CHEAP_TO_READ", 0)

    desk.apply(rules=[rule("false")])
    pipeline.drain()

    case.refresh_from_db()
    assert case.memo["matcher"]["matching"] == []


def test_a_review_that_keeps_being_asked_for_reaches_the_oldest_and_ends(desk, monkeypatch):
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(5)])
    monkeypatch.setattr(reviews, "BATCH", 2)
    looked_at = note_looks(monkeypatch)

    for _ in range(3):
        reviews.ask(reviews.Of.PATTERN, desk.cases()[0].pattern)
        pipeline.step()
    pipeline.drain()

    assert looked_at == ["h4", "h3", "h2", "h1", "h0"] * 2


def test_a_rule_that_comes_while_a_review_looks_gets_a_pass_of_its_own(desk, monkeypatch):
    case = desk.alert()
    reviews.ask(reviews.Of.DESK, "")
    note_looks(monkeypatch, lambda: desk.apply(rules=[rule("true")]))

    pipeline.drain()

    case.refresh_from_db()
    assert case.closer == "rule:known"


def test_a_long_review_lets_a_later_one_have_its_turn(desk, monkeypatch):
    old = desk.alert("Other", "old")
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(5)])
    monkeypatch.setattr(reviews, "BATCH", 1)
    looked_at = note_looks(monkeypatch)
    reviews.ask(reviews.Of.DESK, "")
    reviews.ask(reviews.Of.PATTERN, old.pattern)

    for _ in range(2):
        desk.wait(seconds=1)
        pipeline.step()

    assert looked_at == ["h4", "old"]


def test_reviews_that_waited_through_an_upgrade_are_made_whole(committed_desk):
    desk = committed_desk
    desk.send([{"title": "Known", "host": f"h{n}"} for n in range(3)])
    desk.apply(rules=[rule("true")])
    Review.objects.all().delete()
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes("triage")
    earlier = MigrationExecutor(connection).migrate([("triage", "0006_closed_texts")])
    for before in 1, 0, 2:
        earlier.apps.get_model("triage", "Review").objects.create(of="desk", before=before)

    MigrationExecutor(connection).migrate(latest)
    pipeline.drain()

    assert {case.closer for case in desk.cases()} == {"rule:known"}


def test_holds_near_a_miss_last_through_an_upgrade(committed_desk):
    desk = committed_desk
    desk.apply(rules=[rule("true")])
    missed, held, answered = (desk.alert(host=host) for host in "abc")
    desk.verdict(missed, "real")
    pipeline.drain()
    desk.verdict(answered, "noise")
    desk.alert(host="d")
    latest = MigrationExecutor(connection).loader.graph.leaf_nodes("triage")

    MigrationExecutor(connection).migrate([("triage", "0008_state_in_queue")])
    MigrationExecutor(connection).migrate(latest)

    assert set(Case.objects.filter(is_near_a_miss=True)) == {held, answered}


def test_a_queue_stays_while_a_review_has_cases_to_reopen_in_it(desk):
    desk.apply(rules=[rule("true")])
    missed, _ = desk.alert(host="a"), desk.alert(host="b")
    desk.verdict(missed, "real")
    desk.call("ana", f"/cases/{missed.pk}/resolve", {})
    rest = config()
    rest |= {"queues": rest["queues"][1:], "sources": rest["sources"][2:], "actions": []}

    with pytest.raises(Invalid, match="cannot be removed"):
        desk.apply(prune=True, **rest)


def test_new_signatures_lose_nothing_of_a_miss_whose_review_waits(desk, monkeypatch):
    desk.apply(rules=[rule("true")])
    missed = desk.alert()
    desk.wait(days=2)
    later = desk.alert()
    desk.verdict(missed, "real")
    keys = signatures.keys
    monkeypatch.setattr(signatures, "keys", lambda *of: tuple(key[::-1] for key in keys(*of)))
    monkeypatch.setattr(signatures, "VERSION", signatures.VERSION + 1)

    rekeying.catch_up()
    pipeline.drain()

    later.refresh_from_db()
    assert (later.state, later.guard) == ("open", "near_miss")

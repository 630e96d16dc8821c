import pytest
from django.db.models import Sum
from pytest_django.asserts import assertContains, assertNotContains

from agents import coordinator, pipeline
from tests.helpers import rule
from triage import audits, reshaping, reviews
from triage.models import Alert, Audit, Closings, Standing


def guards(*cases):
    pipeline.drain()
    for case in cases:
        case.refresh_from_db()
    return [case.guard or case.state for case in cases]


def test_a_new_queue_only_advises_until_one_click_switches_it_on(desk):
    desk.teach(times=3)
    waiting = desk.alert()
    assert waiting.guard == "advising"
    assertContains(desk.browser("ana").get("/misses/security/"), "would have closed 2 cases")
    assertContains(
        desk.browser("ana").get("/queues/security/?tab=advised"), f'id="row-{waiting.pk}"'
    )
    click = ("/misses/security/act/", {"learned_closing": "on"})
    assert desk.browser("ana").post(*click).status_code == 403

    desk.browser("sam").post(*click)

    assert guards(waiting) == ["closed"]
    assert "closing.switched" in desk.events(actor_id=desk.user("sam").pk)


def test_one_switch_stops_every_kind_of_closer_even_in_cases_already_closed(desk):
    desk.apply(rules=[rule('title == "Ruled"')])
    desk.switch(learned_closing=True)
    desk.teach(times=2)
    assert desk.alert().state == "closed"

    desk.switch(closing_stopped=True)

    cases = desk.alert(), desk.alert("Ruled"), desk.alert("Over", state="resolved")
    assert guards(*cases) == ["stopped"] * 3
    desk.switch(closing_stopped=False)
    assert guards(*cases) == ["closed"] * 3


def test_a_miss_suspends_its_closer_reopens_what_it_closed_nearby_and_tells_supervisors(desk):
    desk.apply(rules=[rule('title == "Disk full"'), rule('title == "Other"', "other")])
    desk.apply(rules=[rule('host == "b"', "overlapping")])
    long_before = desk.alert(host="b")
    desk.wait(hours=5)
    missed, nearby, other = desk.alert(), desk.alert(host="b"), desk.alert("Other", "b")
    desk.wait(hours=5)
    same_host_since, elsewhere_since = desk.alert(), desk.alert(host="c")

    desk.verdict(missed, "real")

    assert guards(nearby, same_host_since, desk.alert(host="b")) == ["near_miss"] * 2 + ["closed"]
    held = desk.alert(host="d")
    assert held.guard == "suspended"
    assert guards(long_before, elsewhere_since, other) == ["closed"] * 3
    assertContains(desk.browser("sue").get("/trail/"), f"case {missed.pk} closed automatically")
    assertNotContains(desk.browser("olga").get("/trail/"), "A miss")

    desk.browser("sue").post("/misses/security/act/", {"resume": Standing.objects.get().pk})

    desk.apply(rules=[rule("true", "all")])
    assert guards(held, nearby) == ["closed", "near_miss"]
    assertNotContains(desk.browser("sam").get("/trail/"), "A miss:")


@pytest.mark.by_database
def test_a_miss_in_a_storm_reopens_all_near_it_whatever_happens_meanwhile(desk, monkeypatch):
    monkeypatch.setattr(reviews, "AT_ONCE", 2)
    monkeypatch.setattr(reviews, "BATCH", 2)
    desk.apply(rules=[rule("true")])
    missed, *nearby = (desk.alert(host=f"h{n}") for n in range(8))
    assert missed.closer == "rule:known"

    desk.verdict(missed, "real")
    pipeline.step()

    assert [case.guard for case in desk.cases()].count("near_miss") == 2
    # The rule starts afresh, and another covers these too. Both may close only what is new.
    desk.apply(rules=[rule('host == "new"'), rule('host.startsWith("h")', "overlapping")])
    for _ in range(2):
        desk.post([{"title": "Disk full", "host": host} for host in ("h3", "h4", "new")])
        pipeline.step()
    assert guards(*nearby, desk.alert(host="new")) == ["near_miss"] * 7 + ["closed"]
    assert Closings.objects.aggregate(closed=Sum("cases")) == {"closed": 2}


def test_splitting_a_miss_does_not_narrow_what_it_reopens(desk):
    desk.apply(rules=[rule("true")])
    missed = desk.alert("Login from 10.1.1.1")
    desk.wait(minutes=50)
    assert desk.alert("Login from 10.1.1.2") == missed
    desk.wait(minutes=40)
    nearby = [desk.alert(host=host) for host in "abc"]

    desk.verdict(missed, "real")
    reshaping.split(missed.pk, [missed.alerts.latest("pk").series], actor=desk.user("ana"))

    assert guards(*nearby) == ["near_miss"] * 3


@pytest.mark.parametrize(
    "steps",
    [
        "review claim",
        "review failure",
        "review noise undo",
        "review split",
        "review split noise undo",
        "review move",
        "reopen review",
        "reopen review noise undo",
        "noise review undo",
        "noise review reopen",
        "real review undo",
    ],
)
def test_nothing_but_a_verdict_ends_the_hold_on_a_case_near_a_miss(desk, monkeypatch, steps):
    desk.apply(rules=[rule("true")], users=[{"name": "ana", "groups": ["analysts", "operators"]}])
    missed = desk.alert()
    for host in "ab":
        desk.send([{"title": f"Login from 10.1.1.{n}", "host": host} for n in (1, 2)])
    desk.verdict(missed, "real")
    case = next(each for each in desk.cases() if each.closer)

    def do(deed, **body):
        assert desk.call("ana", f"/cases/{case.pk}/{deed}", body).status_code == 200

    with monkeypatch.context() as patch:
        for step in steps.split():
            match step:
                case "review":
                    pipeline.drain()
                case "failure":
                    patch.setattr(coordinator, "AGENTS", None)
                case "noise" | "real":
                    do("verdict", verdict=step)
                case "split":
                    kind = case.alerts.latest("pk").series
                    case = reshaping.split(case.pk, [kind], actor=desk.user("ana"))
                case "move":
                    do("move", queue="uptime")
                    do("move", queue="security")
                case _:
                    do(step)
        desk.apply(rules=[rule("true", "other")])
        pipeline.drain()
    case.refresh_from_db()
    if case.claimed_by:
        do("release")

    desk.apply(rules=[rule("true", "third")])

    assert guards(case) == ["near_miss"]
    assert "case.held" in desk.events(case_id=case.pk)


@pytest.mark.by_database
@pytest.mark.parametrize("is_reviewed", [True, False])
def test_alerts_that_a_verdict_did_not_cover_keep_the_hold_near_a_miss(desk, is_reviewed):
    desk.apply(rules=[rule("true"), rule('host == "b"', "other")])
    missed, near = desk.alert(), desk.alert(host="b")
    desk.wait(minutes=1)
    assert (desk.alert(host="b", description="Unseen"), near.closer) == (near, missed.closer)
    desk.verdict(missed, "real")
    if is_reviewed:
        pipeline.drain()

    desk.verdict(near, "noise", version=near.version)

    assert guards(near, Alert.objects.latest("pk").case) == ["closed", "near_miss"]


def test_cases_near_a_miss_reopen_even_if_triage_is_stuck(desk):
    desk.apply(rules=[rule("true")])
    missed, _ = desk.alert(), desk.alert(host="b")
    desk.verdict(missed, "real")
    desk.wait(minutes=2)

    pipeline.release_late()

    assert [case.state for case in desk.cases()] == ["open", "open"]


def test_clean_audits_near_a_miss_earn_its_closer_nothing(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true")])
    missed, near = desk.alert(), desk.alert(host="b")
    desk.verdict(missed, "real")

    desk.verdict(near, "noise", by="sue")

    assert (near.audits.get().verdict, Standing.objects.get().clean_audits) == ("noise", 0)


def test_a_suspended_rule_starts_again_when_its_condition_changes_and_not_before(desk):
    desk.apply(rules=[rule("true")])
    desk.verdict(desk.alert(), "real")

    desk.apply(rules=[rule("true", rationale="Reworded.")])
    assert desk.alert(host="b").guard == "suspended"
    desk.apply(rules=[rule('host != "web-1"')])
    assert desk.alert(host="c").state == "closed"


def test_a_suspended_pattern_earns_its_way_back_with_fresh_verdicts(desk):
    desk.switch(learned_closing=True)
    desk.teach(host="a", times=10)
    desk.teach(host="b", verdict="real")
    desk.wait(hours=1)
    desk.teach(host="b", times=2)
    desk.wait(days=2)
    missed = desk.alert(host="a")
    assert missed.reason_code == "learned"
    desk.verdict(missed, "real")
    desk.call("ana", f"/cases/{missed.pk}/resolve", {})
    desk.wait(days=2)

    desk.teach(host="b", times=4)
    assert Standing.objects.get().suspended_at
    desk.teach(host="b")

    assert Standing.objects.values_list("suspended_at", "is_unnoted").get() == (None, True)


def test_young_closers_and_important_assets_are_audited_more(desk):
    desk.apply(rules=[rule("true")], assets=[{"name": "shop", "criticality": "high"}])
    young = desk.alert(host="a"), desk.alert(host="shop")
    desk.change_queue(audit_rate=1)
    for host in "bc":
        desk.verdict(desk.alert(host=host), "noise", by="sue")
    desk.change_queue()

    proven = desk.alert("Other", "a"), desk.alert("Other", "shop")

    assert [case.audit_chance for case in (*young, *proven)] == [0.03, 0.06, 0.02, 0.04]


def test_learned_closing_pauses_while_an_audit_goes_unanswered(desk):
    desk.apply(rules=[rule('title == "Ruled"')])
    desk.switch(learned_closing=True)
    desk.teach(times=2)
    desk.change_queue(audit_rate=1)
    drawn = desk.alert("Ruled")
    desk.wait(days=3, minutes=1)

    held = desk.alert()
    assert guards(held, desk.alert("Ruled", "b")) == ["audits_unanswered", "closed"]

    desk.verdict(drawn, "noise", by="sue")
    assert guards(held) == ["closed"]


@pytest.mark.promise(3)
def test_each_hour_of_a_closed_stream_is_judged_and_drawn_again(desk):
    desk.apply(rules=[rule("true")])
    desk.change_queue(audit_rate=1)

    for _ in range(6):
        desk.alert()
        desk.wait(minutes=30)

    assert [(case.alert_count, case.audits.count()) for case in desk.cases()] == [(2, 1)] * 3


def test_a_close_that_the_gate_undoes_leaves_the_sample_and_a_new_close_is_drawn_again(desk):
    desk.change_queue(audit_rate=1)
    desk.alert(state="resolved")
    first = Audit.objects.get()

    case = desk.alert(severity="critical")

    assert (Audit.objects.count(), Closings.objects.get().cases) == (0, 0)
    assert (
        desk.browser("sam").post(f"/audits/{first.pk}/answer/", {"do": "noise"}).status_code == 404
    )
    desk.alert(state="resolved")
    assert (Audit.objects.get().case, Closings.objects.get().cases) == (case, 1)


@pytest.mark.fair_draws
def test_the_rest_of_an_audited_hour_is_audited_too_once_it_is_whole(desk):
    desk.apply(rules=[rule("true")])
    desk.change_queue(audit_rate=0.2)
    hosts = [f"h{n}" for n in range(40)]
    desk.send([{"title": "a", "host": host} for host in hosts])
    first = {audit.case.entity: audit.case for audit in Audit.objects.all()}
    desk.verdict(early := next(iter(first.values())), "noise", by="sue")

    desk.send([{"title": "a", "host": host} for host in hosts])

    rest = Audit.objects.get(case__key=early.key, answered_at=None)
    assert Audit.objects.count() == len(first) + 1
    assert rest not in audits.waiting_for(desk.user("sue"))
    desk.wait(hours=1)
    assert rest in audits.waiting_for(desk.user("sue"))


def test_nobody_audits_their_own_rule_unless_they_are_the_only_supervisor(desk):
    desk.apply(rules=[rule("true", owner="sam")])
    desk.change_queue(audit_rate=1)
    case = desk.alert()
    answer = (f"/audits/{case.audits.get().pk}/answer/", {"do": "noise"})

    assert desk.browser("sam").post(*answer).status_code == 409
    desk.verdict(case, "noise", by="sam")
    desk.verdict(case, "noise", by="ana")
    assert case.audits.get().answered_at is None

    desk.apply(users=[{"name": "sue", "groups": ["managers"]}])
    desk.browser("sam").post(*answer)
    assert case.audits.get().verdict == "noise"


def test_the_case_page_is_blind_too_for_those_who_could_audit_it(desk):
    desk.apply(rules=[rule("true")])
    desk.change_queue(audit_rate=1)
    path = f"/cases/{desk.alert().pk}/"

    assertNotContains(desk.browser("sue").get(path), "Known noise")
    assertNotContains(desk.browser("sue").get(f"{path}activity/"), "Known noise")
    assertContains(desk.browser("ana").get(path), "Known noise")


@pytest.mark.fair_draws
def test_cases_of_one_title_host_and_hour_are_drawn_independently(desk):
    desk.apply(rules=[rule("true")])
    desk.change_queue(audit_rate=1 / 3)

    desk.send(
        [
            {"title": "Spray", "host": "a", "user": [f"u{n}-{k}" for k in range(99)]}
            for n in range(40)
        ]
    )

    assert len(desk.cases()) == 40
    assert 0 < Audit.objects.count() < 40


def test_a_real_that_is_taken_back_leaves_its_audit_to_be_answered(desk):
    desk.change_queue(audit_rate=1)
    case = desk.alert(state="resolved")

    desk.verdict(case, "real")
    desk.verdict(case, "noise")

    assert list(audits.waiting_for(desk.user("sue"))) == [case.audits.get()]


def test_a_closed_case_is_judged_once_more_after_a_change_and_then_absorbs_again(desk):
    desk.switch(learned_closing=True)
    desk.teach(times=3)
    case = desk.alert()

    def is_judged():
        assert desk.alert() == case
        case.refresh_from_db()
        assert case.reason_code == "learned"
        return case.judged_version == case.version

    before = is_judged()
    desk.switch(closing_stopped=True)
    desk.switch(closing_stopped=False)

    assert [before, is_judged(), is_judged()] == [False, True, False]

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents import pipeline
from tests.helpers import CONFIG, at_once, rule
from trail.models import Note
from triage import claims
from triage.models import Audit, Lesson


def do(desk, case, deed, by="ana", **body):
    response = desk.call(by, f"/cases/{case.pk}/{deed}", body)
    case.refresh_from_db()
    return response


def listed(desk, query="", by="ana"):
    page = desk.browser(by).get(f"/queues/security/?{query}")
    return [case.title for case in page.context["listing"].rows]


def later(desk, case, **span):
    desk.wait(**span)
    desk.work()
    case.refresh_from_db()
    return case


def test_an_undone_verdict_teaches_nothing_and_what_it_closed_comes_back(desk):
    desk.switch(learned_closing=True)
    desk.teach()
    slip = desk.alert()
    desk.verdict(slip, "noise")
    victim = desk.alert()
    assert victim.reason_code == "learned"

    assert do(desk, slip, "undo", by="ben").status_code == 409
    assert do(desk, slip, "undo").status_code == 200
    pipeline.drain()

    victim.refresh_from_db()
    assert (slip.state, slip.verdict, slip.claimed_by.username) == ("open", "", "ana")
    assert (victim.state, Lesson.objects.count()) == ("open", 1)
    assert desk.events(case_id=slip.pk)[-1] == "case.verdict_undone"


def test_undo_has_a_time_limit_and_gives_an_audit_back(desk):
    desk.change_queue(audit_rate=1)
    desk.apply(rules=[rule("true")])
    case = desk.alert()
    desk.verdict(case, "noise", by="sue")
    do(desk, case, "undo", by="sue")
    assert (Audit.objects.get().verdict, case.queue.standings.get().clean_audits) == ("", 0)

    desk.verdict(case, "noise", by="sue")
    desk.wait(minutes=11)
    assert do(desk, case, "undo", by="sue").status_code == 409


def test_a_claim_lapses_unless_it_is_renewed_or_the_case_is_real(desk):
    idle, renewed, real = (desk.alert(title) for title in ("Idle", "Renewed", "Real"))
    for case in idle, renewed, real:
        do(desk, case, "claim")
    desk.verdict(real, "real")
    desk.wait(minutes=90)
    do(desk, renewed, "comments", text="Still on it")

    owners = [later(desk, case, minutes=11).claimed_by for case in (real, renewed, idle)]

    assert [bool(owner) for owner in owners] == [True, True, False]
    assert "lapse" in desk.notices("ana")[0]


def test_a_missed_response_time_escalates_once_to_the_supervisors(desk):
    desk.change_queue(respond_within={"medium": "10m"})
    late, also, claimed = (desk.alert(title) for title in ("Late", "Also", "Claimed"))
    assigned, calm = desk.alert("Assigned"), desk.alert("Calm", severity="low")
    do(desk, claimed, "claim")
    do(desk, assigned, "assign", to="ben", note="Yours")

    assert not later(desk, late, minutes=9).is_late
    later(desk, late, minutes=1), later(desk, also, minutes=30), later(desk, calm, minutes=1)

    assert listed(desk, "tab=late") == ["Late", "Also", "Assigned"]
    assert desk.notices("sam") == ["Cases in security have missed their response time."]
    assert (desk.notices("ana"), len(desk.notices("ben"))) == ([], 1)
    assert desk.events(case_id=late.pk).count("case.late") == 1
    assert "3 in security" in desk.browser("sam").get("/inbox/").text


def test_the_queue_goes_by_priority_and_then_by_time_left(desk):
    first = desk.alert("Reopened")
    desk.verdict(first, "noise")
    desk.alert("Older")
    desk.wait(minutes=5)
    do(desk, first, "reopen")
    desk.alert("Worse", severity="high")

    assert listed(desk) == ["Worse", "Older", "Reopened"]
    assert "high severity, medium asset" in desk.browser("ana").get("/queues/security/").text


def test_a_snoozed_case_comes_back_in_time_or_when_it_gets_worse(desk):
    timed, worsening = desk.alert("Timed"), desk.alert("Worsening")
    for case in timed, worsening:
        do(desk, case, "snooze", minutes=60)
    desk.alert("Timed")
    assert (listed(desk), listed(desk, "tab=snoozed")) == ([], ["Timed", "Worsening"])

    desk.alert("Worsening", severity="critical")
    desk.work()
    assert listed(desk) == ["Worsening"]
    assert later(desk, timed, hours=1).awaits_response
    assert listed(desk) == ["Worsening", "Timed"]


@pytest.mark.promise(8)
def test_a_mention_or_an_assignment_reaches_only_those_in_the_queue(desk):
    case = desk.alert()

    do(desk, case, "comments", text="@ben, @olga: see <b>this</b>, and ask @sam. Not me@sue")
    desk.work()

    assert [len(desk.notices(name)) for name in ("ben", "sam", "olga", "sue")] == [1, 1, 0, 0]
    assert "&lt;b&gt;this" in desk.browser("ben").get(f"/cases/{case.pk}/").text
    assert do(desk, case, "assign", to="olga").status_code == 422


@pytest.mark.promise(8)
def test_a_moved_case_leaves_one_queue_and_teaches_the_other(desk):
    case = desk.alert()
    shown = case.version

    assert do(desk, case, "move", queue="uptime").status_code == 200

    assert desk.verdict(case, "noise", version=shown).status_code == 404
    assert desk.browser("olga").get(f"/cases/{case.pk}/").status_code == 200
    desk.verdict(case, "noise", by="olga")
    assert Lesson.objects.get().pattern == desk.alert(source="probes").pattern
    assert desk.alert().pk != case.pk


def test_a_verdict_on_many_shows_what_it_touches_and_skips_what_changed(desk):
    cases = [desk.alert(title) for title in ("Plain", "Grown", "Taken", "Real")]
    desk.verdict(cases[3], "real")
    browser, path = desk.browser("ana"), "/queues/security/batch/"
    preview = browser.get(path).context
    assert [case.title for case in preview["touched"]] == ["Plain", "Grown", "Taken"]
    desk.alert("Grown")
    do(desk, cases[2], "claim", by="ben")

    shown = [f"{case.pk}:{case.version}" for case in preview["touched"]]
    page = browser.post(path, {"do": "noise", "case": shown}).text

    assert [case.verdict for case in desk.cases()] == ["noise", "", "", "real"]
    assert "changed since you saw it" in page
    assert "Someone else has it." in page


@pytest.mark.by_database
@pytest.mark.parametrize("verdict", ["noise", "real"])
def test_a_verdict_on_many_teaches_each_in_as_few_queries_as_on_two(desk, verdict):
    desk.send([{"title": title, "host": f"h{n}"} for title in "ab" for n in range(11)])
    shown = [{"id": case.pk, "version": case.version} for case in desk.cases()]
    desk.token("ana")

    def queries(cases):
        with CaptureQueriesContext(connection) as made:
            body = {
                "verdict": verdict,
                "note": "All.",
                "cases": [*cases, {"id": 10**6, "version": 1}],
            }
            assert len(desk.call("ana", "/verdicts", body).json()["answered"]) == len(cases)
        return len(made)

    assert queries(shown[:2]) >= queries(shown[2:])
    taught = Lesson.objects.filter(is_real=verdict == "real", by=desk.user("ana"))
    assert sorted(taught.values_list("case", "pattern")) == [
        (c.pk, c.pattern) for c in desk.cases()
    ]
    assert Note.objects.filter(text="All.").count() == 22


def test_two_people_never_overwrite_each_other(committed_desk):
    desk = committed_desk
    desk.token("ana"), desk.token("ben")
    case = desk.alert()
    body, path = {"version": case.version}, f"/cases/{case.pk}"

    replies = at_once(
        lambda: desk.call("ana", f"{path}/verdict", body | {"verdict": "real"}),
        lambda: desk.call("ben", f"{path}/snooze", body | {"minutes": 60}),
    )

    assert sorted(reply.status_code for reply in replies) == [200, 409]


def test_the_timers_of_a_closed_case_do_nothing(desk):
    case = desk.alert()
    do(desk, case, "claim")
    desk.verdict(case, "noise")
    desk.wait(days=30)

    assert not claims.keep_time()


def test_response_times_survive_a_round_trip_through_the_config(desk):
    queue = CONFIG["queues"][0] | {"respond_within": {"high": "90m"}, "claim_lasts": "30m"}

    assert (len(desk.apply(queues=[queue])), desk.apply(queues=[queue])) == (1, [])

import pytest

from agents import pipeline
from triage import rekeying, signatures
from triage.models import Case, Lesson


@pytest.fixture
def desk(desk):
    desk.switch(learned_closing=True)
    return desk


def test_two_verdicts_teach_it_and_its_reason_can_be_checked(desk):
    taught = [desk.teach("Job 17 failed", "web-1"), desk.teach("Job 18 failed", "web-2", by="ben")]

    case = desk.alert("Job 4711 failed")

    assert (case.state, case.reason_code, case.closer) == (
        "closed",
        "learned",
        "pattern:job # failed",
    )
    assert case.reason == "Called noise 2 times of 2 on 2 hosts, last by ben on 2 March."
    assert case.findings.get(agent="learner").evidence["cases"] == [each.pk for each in taught]
    linked = desk.browser("ana").get(f"/queues/security/?like={case.pk}").text
    assert [f'id="row-{each.pk}"' in linked for each in (*taught, case)] == [True, True, False]


@pytest.mark.promise(2)
def test_one_stray_verdict_never_suffices(desk):
    desk.teach()

    assert desk.alert().findings.get(agent="learner").reason == "too_few_verdicts"


def test_a_bulk_close_counts_as_one(desk):
    for case in [desk.alert(host=f"web-{n}") for n in range(30)]:
        desk.verdict(case, "noise")
        desk.wait(seconds=5)

    assert desk.alert().state == "open"


def test_expected_teaches_nothing_and_a_verdict_taken_back_is_forgotten(desk):
    desk.teach(verdict="expected", times=3)
    desk.teach()
    desk.browser("ana").post(f"/cases/{desk.teach().pk}/act/", {"do": "reopen"})

    assert Lesson.objects.count() == 1


def test_it_learns_nothing_from_its_own_closes_or_from_another_queue(desk):
    desk.teach(times=2)
    for _ in range(3):
        desk.wait(hours=1)
        assert desk.alert().reason.startswith("Called noise 2 times of 2")

    assert desk.alert(source="probes").findings.filter(agent="learner").count() == 0


def test_old_evidence_fades(desk):
    desk.teach(times=3)
    desk.wait(days=20)
    assert desk.alert().state == "closed"

    desk.wait(days=20)

    assert desk.alert().guard == "unproven"


@pytest.mark.parametrize(
    ("severity", "criticality", "verdicts"),
    [("medium", "low", 2), ("high", "medium", 5), ("medium", "high", 5), ("high", "high", 11)],
)
def test_the_confidence_needed_rises_with_the_stakes(desk, severity, criticality, verdicts):
    desk.apply(assets=[{"name": "web-1", "criticality": criticality}])
    desk.teach(times=verdicts - 1, severity=severity)
    assert desk.alert(severity=severity).state == "open"

    desk.teach(severity=severity)

    assert desk.alert(severity=severity).state == "closed"


def test_it_never_closes_on_a_critical_asset(desk):
    desk.teach(host="vault", times=30)

    assert desk.alert(host="vault").guard == "critical_asset"


def test_what_is_sometimes_real_never_closes(desk):
    for _ in range(4):
        desk.teach(verdict="real")
        desk.wait(days=2)
        desk.teach(times=9)

    desk.wait(hours=2)
    assert desk.alert().guard == "unproven"


def test_a_familiar_title_on_a_new_host_reaches_a_person(desk):
    for host in "abc":
        desk.teach(host=host, times=6)

    assert desk.alert(host="new").guard == "new_entity"


def test_a_new_host_is_no_surprise_only_while_a_title_keeps_spreading(desk):
    for host in "abc":
        desk.teach(host=host)
    assert desk.alert(host="d").state == "closed"

    desk.wait(hours=2)
    assert desk.alert(host="e").state == "closed"

    desk.wait(hours=2)

    assert desk.alert(host="f").guard == "new_entity"


def test_its_own_closes_do_not_keep_a_title_spreading(desk):
    for host in "abc":
        desk.teach(host=host)

    states = [desk.alert(host=f"new-{n}").state for n in range(6)]

    assert states == ["closed"] * 3 + ["open"] * 3


def test_a_young_title_that_keeps_to_its_hosts_is_not_spreading(desk):
    for host in "abc":
        desk.teach(host=host, times=3)

    assert desk.alert(host="new").guard == "new_entity"


def test_one_harmless_burst_does_not_vouch_for_a_larger_one(desk):
    desk.teach(times=3)
    desk.send([{"title": "Disk full", "host": "web-1"}] * 60)
    desk.verdict(desk.cases()[-1], "noise")

    desk.send([{"title": "Disk full", "host": "web-1"}] * 60)

    assert (desk.cases()[-1].state, desk.alert().guard) == ("closed", "burst")


def test_a_number_that_names_something_is_not_vouched_for_by_another(desk):
    for event, job in (4624, 1), (4624, 2), (4625, 3), (4625, 4):
        desk.teach(f"Event {event} in job {job}")
    assert desk.alert("Event 4624 in job 77").state == "closed"

    assert desk.alert("Event 1102 in job 77").guard == "new_value"


def test_a_burst_under_a_familiar_title_reopens_its_case(desk):
    desk.teach(times=5)
    for _ in range(10):
        case = desk.alert()
    assert case.state == "closed"

    assert (desk.alert(), desk.alert().guard) == (case, "burst")


def test_a_worsening_under_a_familiar_title_reopens_its_case(desk):
    desk.teach(times=30, severity="low")
    assert desk.alert(severity="low").state == "closed"

    assert desk.alert(severity="medium").guard == "worse"


def test_a_rare_title_that_breaks_a_silence_off_its_hour_reaches_a_person(desk):
    desk.teach(times=2)
    desk.wait(days=1)
    assert desk.alert().state == "closed"

    desk.wait(days=1, hours=7)

    assert desk.alert().guard == "silence"


@pytest.mark.parametrize("resolves", [True, False])
def test_what_fires_for_longer_than_its_noise_ever_did_reopens(desk, resolves):
    desk.teach(times=2, state="firing")
    case = desk.alert(state="firing")
    assert case.reason_code == "learned"
    if resolves:
        desk.alert(state="resolved")

    desk.wait(hours=1)
    pipeline.judge_expired()
    pipeline.drain()

    case.refresh_from_db()
    assert (case.state, case.guard) == (("closed", "") if resolves else ("open", "lasting"))


def test_a_real_case_reopens_and_holds_its_neighbours(desk):
    for title, host in (
        ("Rare", "web-1"),
        ("Rare", "far"),
        ("Constant", "web-1"),
        ("Constant", "far"),
    ):
        desk.teach(title, host, times=10 if title == "Constant" else 3)
    long_before = desk.alert("Rare")
    desk.wait(hours=2)
    near = [desk.alert(title, host) for title in ("Rare", "Constant") for host in ("web-1", "far")]

    real = desk.teach("Shell opened", verdict="real")

    states = dict(Case.objects.values_list("pk", "guard"))
    assert [states[case.pk] for case in near] == ["near_real", "near_real", "near_real", ""]
    assert states[long_before.pk] == ""
    assert real.sampled_closer == ""
    desk.wait(hours=3)
    assert desk.alert("Rare").state == "closed"


def test_a_real_case_casts_doubt_on_like_titles_on_its_host_for_hours(desk):
    for title in "Odd query in DNS logs", "Disk full":
        desk.teach(title, times=3)
    desk.teach("New address in DNS logs", verdict="real")

    desk.wait(hours=6)

    assert desk.alert("Odd query in DNS logs").guard == "near_real"
    assert desk.alert("Disk full").state == "closed"


def test_what_waits_closes_once_its_like_is_learned(desk):
    desk.teach(host="a")
    waiting, other = desk.alert(host="a"), desk.alert(host="b")

    desk.verdict(other, "noise")

    pipeline.drain()
    waiting.refresh_from_db()
    assert waiting.reason_code == "learned"


def test_changing_signatures_orphans_nothing(desk, monkeypatch):
    desk.teach("Disk full", times=2)
    desk.verdict(desk.alert("Disk full"), "real")
    desk.teach("Fan slow", times=2)
    monkeypatch.setattr(signatures, "VERSION", 2)
    monkeypatch.setattr(signatures, "signature", lambda title: title.split()[0].upper())
    monkeypatch.setattr(signatures, "keys", signatures.keys.__wrapped__)

    rekeying.catch_up()

    desk.wait(hours=2)
    assert desk.alert("Disk gone").alert_count == 1
    fan = desk.alert("Fan stuck", time=desk.ago(minutes=1))
    assert fan.findings.get(agent="learner").summary.startswith("Called noise 2 times of 2")
    assert "Seen in 2 other cases" in fan.findings.get(agent="enricher").summary
    assert fan.queue.standings.get(suspended_at__isnull=False).closer == "pattern:DISK"


def test_what_fires_again_after_its_resolution_and_then_lasts_reopens(desk):
    desk.teach(times=3)
    for state in "firing", "resolved", "firing":
        case = desk.alert(state=state)
        desk.wait(minutes=1)
    assert case.reason_code == "learned"

    desk.wait(hours=1)
    pipeline.judge_expired()
    pipeline.drain()

    case.refresh_from_db()
    assert (case.state, case.guard) == ("open", "lasting")


@pytest.mark.parametrize(("lag", "delay"), [(0, 0), (5, 0), (0, 3)])
@pytest.mark.parametrize("guard", ["stopped", "critical_asset"])
def test_a_close_takes_in_no_more_once_its_grounds_have_changed(desk, lag, delay, guard):
    for _ in range(3):
        desk.teach(time=desk.ago(hours=lag))
    time = desk.ago(hours=lag)
    assert desk.alert(time=time).reason_code == "learned"
    desk.wait(hours=delay)

    if guard == "stopped":
        desk.switch(closing_stopped=True)
    else:
        desk.apply(assets=[{"name": "web-1", "criticality": "critical"}])

    case = desk.alert(time=time)
    assert (case.state, case.guard) == ("open", guard)

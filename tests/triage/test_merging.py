from accounts.models import User
from tests.helpers import rule
from tests.triage.test_teamwork import do, listed
from triage import intrusions, reshaping
from triage.models import Lesson


def offered(case):
    group = intrusions.offered(case, intrusions.members_of(case))
    return sorted(each.title for each in group.cases) if group else []


def merged(desk, *cases):
    reply = do(desk, cases[0], "merge", cases=[case.pk for case in cases]).json()
    for case in cases:
        case.refresh_from_db()
    return next(case for case in cases if case.pk == reply["id"])


def test_cases_on_one_machine_within_hours_are_offered_by_any_of_its_names(desk):
    desk.alert("Long ago", "pc-7", time=desk.ago(hours=9))
    desk.alert("Both", "pc-7", ip="10.0.5.7")
    by_address, by_name = desk.alert("Address", None, ip="10.0.5.7"), desk.alert("Name", "PC-7")
    desk.alert("Elsewhere", "pc-8"), desk.alert("Other queue", "pc-7", source="probes")
    desk.alert("Alias", None, ip="10.0.0.9")

    assert offered(by_address) == ["Both", "Name"]
    assert offered(by_name) == ["Address", "Both"]
    assert offered(desk.alert("Asset", "vault")) == ["Alias"]


def test_an_entity_that_is_always_in_alerts_links_nothing(desk):
    desk.send([{"title": "Cron", "user": "root", "time": desk.ago(hours=n)} for n in range(90)])
    desk.alert("One", "pc-1", user="root"), desk.alert("Same host", "pc-2")

    assert offered(desk.alert("Two", "pc-2", user="root")) == ["Same host"]


def test_merged_cases_have_one_row_one_owner_one_timeline_and_one_verdict(desk):
    scan, shell = desk.alert("Scan"), desk.alert("Shell", severity="high")
    do(desk, scan, "comments", by="ben", text="Seen on the scan")

    lead = merged(desk, scan, shell)

    assert (lead, lead.claimed_by.username, listed(desk)) == (shell, "ana", ["Shell"])
    assert "Seen on the scan" in desk.browser("ana").get(f"/cases/{lead.pk}/").text
    assert desk.verdict(scan, "noise").status_code == 409
    desk.verdict(lead, "noise")
    assert [case.state for case in desk.cases()] == ["closed", "closed"]
    do(desk, lead, "undo")
    assert (listed(desk), Lesson.objects.count()) == (["Shell"], 0)


def test_a_verdict_on_the_lead_covers_only_the_members_alerts_that_were_shown(desk):
    lead = merged(desk, desk.alert("Shell"), desk.alert("Scan"))
    assert desk.alert("Scan").lead == lead
    lead.refresh_from_db()
    shown = lead.version
    desk.alert("Scan")

    desk.verdict(lead, "noise", version=shown)

    assert [(case.alert_count, case.is_closed) for case in desk.cases()] == [
        (1, True),
        (2, True),
        (1, False),
    ]


def test_while_it_is_real_nothing_on_its_entities_closes_automatically(desk):
    desk.apply(rules=[rule('title.startsWith("Routine")')])
    growing = desk.alert("Routine backup", "build-1")
    real = desk.alert("Shell", "pc-7")
    desk.verdict(real, "real", by="ben")
    lead = merged(desk, desk.alert("Scan", "build-1"), real)
    assert (lead, lead.claimed_by.username) == (real, "ben")

    assert desk.alert("Routine check", "build-1.example.com").guard == "intrusion"
    again = desk.alert("Routine backup", "build-1")
    assert (again, again.state) == (growing, "open")
    assert desk.alert("Routine check", "web-9").state == "closed"
    do(desk, lead, "resolve")
    assert desk.alert("Routine update", "pc-7").state == "closed"


def test_a_merged_case_is_not_closed_by_a_rule_for_its_lead(desk):
    lead = merged(desk, desk.alert("Shell"), desk.alert("Scan"))
    do(desk, lead, "release")
    desk.apply(rules=[rule("true")])
    desk.alert("Other")

    assert [case.guard for case in desk.cases()[:2]] == ["merged", "merged"]


def test_a_member_is_split_off_and_so_are_some_of_a_cases_alerts(desk):
    scan = desk.alert("Scan", user="bob")
    desk.alert("Scan", user="eve"), desk.alert("Scan", user="eve")
    lead = merged(desk, desk.alert("Shell"), scan)
    do(desk, scan, "split-off")
    assert sorted(listed(desk)) == ["Scan", "Shell"]
    browser = desk.browser("ana")
    kinds = browser.get(f"/cases/{scan.pk}/split/").context["kinds"]

    browser.post(f"/cases/{scan.pk}/act/", {"do": "split", "series": kinds[1][0]["series"]})

    kept, _, apart = desk.cases()
    assert (kept.alert_count, [e.value for e in kept.entity_list]) == (1, ["web-1", "bob"])
    assert (apart.alerts.count(), [e.value for e in apart.entity_list]) == (2, ["web-1", "eve"])
    assert browser.get(f"/cases/{apart.pk}/").status_code == 200
    assert do(desk, lead, "merge", cases=[desk.alert(source="probes").pk]).status_code == 409


def test_a_lead_stands_in_line_as_its_most_urgent_member_does(desk):
    scan, shell = desk.alert("Scan", severity="low"), desk.alert("Shell", severity="medium")
    merged(desk, scan, shell)
    desk.alert("Other", "pc-9", severity="high")
    assert listed(desk) == ["Other", "Shell"]

    desk.alert("Scan", severity="critical")
    assert listed(desk) == ["Shell", "Other"]

    reshaping.split_off(scan.pk, actor=User.objects.get(username="ana"))
    assert listed(desk) == ["Scan", "Other", "Shell"]

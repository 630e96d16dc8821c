import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from accounts.models import User
from agents import pipeline
from triage import formats, listening
from triage.models import Alert, Asset, DeadLetter, Lesson, Request, RoutingExample, Source

PAGE = "/sources/prometheus/mapping/"
UNKNOWN = {"check": {"name": "<b>Disk</b> full"}, "server": "db-1", "password": "hush"}


def source(**more):
    return {"name": "prometheus", "format": "alertmanager", "queue": "security"} | more


def form(page, **more):
    given = page.context
    return {key: given[key] for key in ("sample", "previewed", "version")} | {
        "mapping": given["text"],
        **more,
    }


def upload(desk, into, content, by="sam", url="/upload/", **more):
    file = SimpleUploadedFile("export.csv", content.encode())
    return desk.browser(by).post(url, {"into": into, "file": file, **more})


def test_every_format_has_a_snippet_with_its_url(desk):
    desk.apply(sources=[source(name=name, format=name) for name in formats.BUILT_IN])
    browser = desk.browser("ana")

    for name in formats.BUILT_IN:
        assert (
            f"http://testserver/api/v1/sources/{name}/alerts"
            in browser.get(f"/sources/{name}/").text
        )


def test_a_test_alert_makes_a_case_and_is_no_sign_of_the_sender(desk):
    page = desk.browser("ana").post("/sources/scripts/act/", {"do": "test"}, follow=True)
    pipeline.drain()

    assert [(c.title, c.state) for c in desk.cases()] == [("Test alert for scripts", "open")]
    assert "It has sent no alert yet" in page.text


def test_a_dead_letter_is_mapped_approved_and_retried(desk):
    desk.post(UNKNOWN, "prometheus")
    sam = desk.browser("sam")
    sample = sam.get(f"{PAGE}?letter={DeadLetter.objects.get().pk}").context["sample"]
    drafted = sam.post(PAGE, {"do": "draft", "sample": sample})
    assert "&lt;b&gt;Disk" in drafted.text
    assert "hush" not in drafted.text

    assert desk.browser("ana").post(PAGE, form(drafted, do="approve")).status_code == 403
    assert sam.post(PAGE, form(drafted, do="approve", mapping="title: server")).status_code == 200
    assert desk.post(UNKNOWN, "prometheus").status_code == 400
    assert sam.post(PAGE, form(drafted, do="approve")).status_code == 302
    assert sam.post(PAGE, form(drafted, do="approve")).status_code == 409

    assert (
        "Took in 2 alerts"
        in sam.post("/sources/prometheus/act/", {"do": "retry"}, follow=True).text
    )
    assert Alert.objects.latest("pk").title == "<b>Disk</b> full"
    assert desk.apply(sources=[source()]) == []
    sam.post("/sources/prometheus/act/", {"do": "unmap", "version": 1})
    assert desk.post(UNKNOWN, "prometheus").status_code == 400
    assert desk.events().count("intake.mapping_saved") == 2


def test_a_mapping_in_the_config_has_versions_and_is_changed_only_there(desk):
    first = {"title": "check.name", "severity": {"field": "n", "at_least": {0: "low", 6.5: "high"}}}
    for mapping, changes in (first, 1), (first, 0), (first | {"title": "server"}, 1):
        assert len(desk.apply(sources=[source(mapping=mapping)])) == changes

    desk.send(UNKNOWN | {"n": 7}, "prometheus")

    assert [(case.title, case.get_severity_display()) for case in desk.cases()] == [
        ("db-1", "high")
    ]
    assert (
        desk.browser("sam")
        .post("/sources/prometheus/act/", {"do": "unmap", "version": 2})
        .status_code
        == 409
    )
    desk.apply(sources=[source()])
    assert Source.objects.values_list("mapping", "mapping_version").get(name="prometheus") == (
        "",
        3,
    )


def test_silence_opens_one_case_which_even_a_repeat_ends(desk):
    desk.apply(sources=[source(silent_after="10m")])
    watchdog = {"alerts": [{"labels": {"alertname": "Watchdog"}, "startsAt": desk.ago(days=1)}]}

    def after(minutes):
        desk.wait(minutes=minutes)
        listening.sweep()
        pipeline.drain()
        return [(case.state, case.alert_count) for case in desk.cases() if "silent" in case.title]

    for _ in range(3):
        assert after(9) == []
        desk.send(watchdog, "prometheus")
    assert after(11) == after(60) == [("open", 1)]
    desk.send(watchdog, "prometheus")
    assert after(1) == [("closed", 2)]


@pytest.mark.parametrize(
    ("into", "content", "model"),
    [
        ("alerts:scripts", "Title;Host\na;h\na;h\n", Alert),
        (
            "verdicts:security",
            "time,title,verdict\n2026-03-01,a,noise\n2026-03-01,b,real\n",
            Lesson,
        ),
        ("requests", "Text\nMy card is lost\nMy card is lost\n", Request),
        (
            "routings",
            "time,title,queue\n2026-03-01,a,security\n2026-03-01,b,security\n",
            RoutingExample,
        ),
    ],
)
def test_a_supervisor_uploads_a_file_and_twice_is_once(desk, into, content, model):
    desk.change_queue(front_desk=True, takes_requests=True)

    assert [upload(desk, into, content, by).status_code for by in ("ana", "olga")] == [403, 403]
    assert [upload(desk, into, content).status_code for _ in range(2)] == [200, 200]
    assert model.objects.count() == 2


def test_only_an_administrator_uploads_assets(desk):
    content = '[{"Name": "db-9", "criticality": "High", "aliases": ["10.1.1.1"]}]'
    assert upload(desk, "", content, url="/upload/assets/").status_code == 403
    User.objects.filter(username="sam").update(is_superuser=True)

    assert "1 asset" in upload(desk, "", content, url="/upload/assets/").text
    assert Asset.objects.get(name="db-9").aliases == ["10.1.1.1"]


def test_an_upload_is_refused_by_cause_and_an_option_settles_it(desk):
    content = "title,time\na,03/04/2026\n"

    assert 'alert">export.csv: Line 2' in upload(desk, "alerts:scripts", content).text
    assert upload(desk, "alerts:scripts", content + " " * 10 * 2**20).status_code == 413
    upload(desk, "alerts:scripts", content, dates="day-first")
    assert Alert.objects.get().occurred_at.month == 4

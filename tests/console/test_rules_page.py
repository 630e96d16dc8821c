import pytest
from pytest_django.asserts import assertContains

from agents import pipeline
from tests.helpers import config, rule
from triage.models import Rule

HTMX = {"HX-Request": "true"}


def form_of(page):
    form = page.context["form"]
    given = {name: form[name].value() for name in form.fields} | {
        "version": page.context["rule"].version
    }
    return {name: "" if value is None else value for name, value in given.items()}


@pytest.mark.parametrize(
    "titles", [['Say "hi" \\ é 😀'], ["Job (a+b) 17 at 10.0.0.1?", "JOB (a+b) 9 at 10.2.2.2?"]]
)
def test_two_clicks_make_a_rule_that_covers_the_case_and_little_else(desk, titles):
    desk.alert(titles[0], "other-host")
    for title in titles:
        case = desk.alert(title)
    browser, path = desk.browser("sam"), f"/rules/new/?case={case.pk}"
    assertContains(browser.get(f"/cases/{case.pk}/"), path)

    page = browser.get(path)
    assertContains(page, "it would have closed <strong>1</strong>")
    browser.post(path, form_of(page))

    pipeline.drain()
    assert [each.state for each in desk.cases()] == ["open", "closed"]
    assertContains(browser.get("/rules/"), "closed 1 case")
    assert desk.alert(titles[0], severity="critical").state == "open"


def test_the_backtest_shows_real_cases_and_saving_over_them_takes_a_tick(desk):
    real = desk.alert("Disk gone")
    desk.verdict(real, "real")
    desk.alert(host="vault")
    browser, path = desk.browser("sam"), f"/rules/new/?case={desk.alert().pk}"
    form = form_of(browser.get(path)) | {"condition": 'title.startsWith("Disk")'}

    preview = browser.post(path, form, headers=HTMX)

    assertContains(preview, "It would have closed 1 real case")
    assertContains(preview, "matches 1 case on critical assets")
    assertContains(browser.post(path, form), "Narrow it")
    assert not Rule.objects.exists()
    assert browser.post(path, form | {"despite": real.pk}).status_code == 302


def test_the_backtest_goes_by_a_cases_firing_alerts_whichever_came_first(desk):
    desk.alert(host="never-fired", state="resolved")
    early = desk.alert(state="resolved")
    desk.wait(minutes=1)
    assert desk.alert() == early

    browser, path = desk.browser("sam"), f"/rules/new/?case={early.pk}"
    preview = browser.post(path, form_of(browser.get(path)) | {"condition": "true"}, headers=HTMX)

    assertContains(preview, "it would have closed <strong>1</strong>")


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"condition": "titel == 1"}, "no variable"),
        ({"review_by": ""}, "Give a review date"),
        ({"review_by": "2020-01-01"}, "within the next two years"),
        ({"ends_at": "2020-01-01T00:00"}, "must end after it starts"),
        ({"name": "known"}, "is taken"),
    ],
)
def test_a_bad_rule_is_refused_in_words(desk, change, words):
    desk.apply(rules=[rule("false")])
    browser, path = desk.browser("sam"), f"/rules/new/?case={desk.alert().pk}"

    assertContains(browser.post(path, form_of(browser.get(path)) | change), words)
    assert Rule.objects.count() == 1


def test_a_change_is_a_new_version_and_a_stale_one_is_refused(desk):
    sam, sue, new = desk.browser("sam"), desk.browser("sue"), f"/rules/new/?case={desk.alert().pk}"
    sam.post(new, form_of(sam.get(new)))
    path = f"/rules/{Rule.objects.get().pk}/"
    form = form_of(sue.get(path))

    sue.post(path, form | {"condition": "false"})

    assertContains(sam.post(path, form), "Someone has changed the rule")
    versions = Rule.objects.get().versions.values_list("version", "saved_by__username")
    assert list(versions.order_by("pk")) == [(1, "sam"), (2, "sue")]
    assert desk.apply(prune=True, **config()) == []
    sue.post(f"{path}retire/")
    assert not Rule.objects.get().is_active


def test_only_supervisors_make_rules_and_none_edits_one_from_the_config(desk):
    desk.apply(rules=[rule("false")])
    path = f"/rules/{Rule.objects.get().pk}/"

    assert desk.browser("ana").get("/rules/new/?queue=security").status_code == 403
    assert desk.browser("sam").post(path, form_of(desk.browser("sam").get(path))).status_code == 403


def test_when_a_maintenance_window_ends_what_still_fires_reopens(desk):
    window = {"review_by": None, "starts_at": desk.ago(minutes=1), "ends_at": desk.ago(hours=-2)}
    desk.apply(rules=[rule("true", critical_assets=["vault"], **window)])
    assert desk.alert("Began before", time=desk.ago(hours=3)).state == "open"
    desk.alert("Still firing", state="firing")
    desk.alert("Recovered", "vault", state="firing")
    desk.alert("One-off event")
    desk.wait(minutes=110)
    desk.alert("Recovered", "vault", state="resolved")
    desk.alert("Spoke at the end")
    assert [case.state for case in desk.cases()[1:]] == ["closed"] * 4

    desk.wait(minutes=10)
    pipeline.judge_expired()
    pipeline.drain()

    assert [case.guard for case in desk.cases()[1:]] == ["window_ended", "", "", "window_ended"]
    desk.wait(minutes=1)
    assert desk.alert("After").state == "open"

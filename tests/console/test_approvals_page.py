from pytest_django.asserts import assertContains, assertNotContains

from approvals.models import Proposal

HTMX = {"HX-Request": "true"}


def test_the_form_is_prefilled_from_the_case_and_previews_the_effect(desk):
    path = f"/approvals/new/?case={desk.alert(host='pc-7').pk}"
    browser = desk.browser("ana")
    assertContains(browser.get(path), "Erase every file on pc-7")

    preview = browser.post(path, {"argument-host": "pc-8", "reason": "x"}, headers=HTMX)

    assert preview.text.strip() == "Erase every file on pc-8"
    assert not Proposal.objects.exists()


def test_the_form_gives_each_argument_its_declared_type(desk):
    kinds = {"host": "string", "n": "integer", "x": "number", "on": "boolean", "tags": "array"}
    properties = {name: {"type": kind} for name, kind in kinds.items()}
    properties |= {"mode": {"enum": [1, 2]}, "reason": {"type": "string"}, "unset": {}}
    properties["n"]["minimum"] = 5
    desk.change_action(arguments={"properties": properties})
    typed = {
        "host": "007",
        "n": "3",
        "x": "2.5",
        "on": "false",
        "tags": '["a"]',
        "mode": "2",
        "reason": "r",
    }
    form = {f"argument-{name}": value for name, value in typed.items()} | {"reason": "Stolen"}
    browser = desk.browser("ana")
    assertContains(browser.post("/approvals/new/", form), "arguments.n: 3 is less than the minimum")

    browser.post("/approvals/new/", form | {"argument-n": "5"})

    assert Proposal.objects.get().arguments == {
        "host": "007",
        "n": 5,
        "x": 2.5,
        "on": False,
        "tags": ["a"],
        "mode": 2,
        "reason": "r",
    }


def test_the_page_says_who_has_signed_who_must_and_what_the_deadline_brings(desk):
    proposal = desk.propose().json()
    form = {"do": "approve", "digest": proposal["digest"]}

    page = desk.browser("sam").post(f"/approvals/{proposal['id']}/act/", form, follow=True)

    assertContains(page, "Needs 1 more from: sue")
    assertContains(page, "Goes to managers as well")
    assertNotContains(page, 'value="approve"')
    assert desk.proposal(proposal)["decisions"][0]["channel"] == "browser"


def test_a_get_decides_nothing_and_a_post_needs_its_csrf_token(desk):
    proposal = desk.propose().json()
    browser, form = desk.browser("sam"), {"do": "approve", "digest": proposal["digest"]}
    browser.handler.enforce_csrf_checks = True

    assert browser.get(f"/approvals/{proposal['id']}/act/", form).status_code == 405
    assert browser.post(f"/approvals/{proposal['id']}/act/", form).status_code == 403
    assert desk.proposal(proposal)["decisions"] == []

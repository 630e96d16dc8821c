from datetime import UTC, datetime

from pytest_django.asserts import assertContains

from tests.helpers import rule
from triage.models import Rule


def test_times_are_in_the_chosen_zone_or_else_the_browsers(desk):
    desk.alert()
    ana = desk.browser("ana")
    for zone, shown in ("../etc", "12:00:00 UTC"), ("America/Sao_Paulo", "09:00:00 -03"):
        ana.cookies["watchdesk_zone"] = zone
        assertContains(ana.get("/trail/"), f"2026-03-02 {shown}")

    ana.post("/profile/", {"time_zone": "Asia/Tokyo", "theme": "dark"})

    assertContains(ana.get("/trail/"), "2 Mar, 21:00:00")
    assertContains(ana.get("/profile/"), 'data-theme="dark"')
    assertContains(desk.browser("ben").get("/trail/"), "2 Mar, 12:00:00")
    assert desk.events(actor_id=desk.user("ana").pk)[-1] == "account.profile_saved"


def test_what_is_typed_is_in_the_viewers_zone_and_stored_in_utc(desk):
    sam = desk.browser("sam")
    sam.cookies["watchdesk_zone"] = "Asia/Tokyo"
    window = rule("true") | {"condition": "false", "review_by": "", "ends_at": "2026-03-04T09:00"}

    sam.post("/rules/new/?queue=security", window)
    sam.post("/profile/away/", {"away": desk.user("sam").pk, "until": "2026-03-03"})

    assert Rule.objects.get().ends_at == datetime(2026, 3, 4, 0, tzinfo=UTC)
    assert desk.user("sam").away_until == datetime(2026, 3, 3, 15, tzinfo=UTC)

from datetime import timedelta

import pytest
from django.contrib.sessions.models import Session
from django.utils import timezone

pytestmark = pytest.mark.by_database


def test_a_session_serves_until_it_expires(desk):
    browser = desk.browser("ana")
    assert browser.get("/inbox/").status_code == 200

    Session.objects.update(expire_date=timezone.now() - timedelta(seconds=1))

    assert browser.get("/inbox/").url.startswith("/accounts/login/")


def test_a_key_that_the_visitor_chose_is_not_taken_up(desk, client, settings):
    client.cookies[settings.SESSION_COOKIE_NAME] = chosen = "a" * 32

    response = client.get("/inbox/")

    assert response.cookies[settings.SESSION_COOKIE_NAME].value == ""
    assert not Session.objects.filter(pk=chosen).exists()

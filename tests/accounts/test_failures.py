import pytest
from allauth.mfa.totp.internal.auth import TOTP, generate_totp_secret
from django.test import Client
from django.urls import reverse

from trail.models import Entry


@pytest.mark.promise(7)
def test_failed_sign_ins_are_in_the_trail_and_cannot_fill_it(desk):
    for name in "ana", "ana", "my-password", "another":
        Client().post(reverse("account_login"), {"login": name, "password": "wrong"})

    failures = Entry.objects.filter(event="account.sign_in_failed").order_by("pk")
    assert [entry.sentence for entry in failures] == [
        "refused a sign-in as ana: wrong password",
        "refused a sign-in as an unknown user: wrong password",
    ]


@pytest.mark.promise(7)
def test_a_wrong_second_factor_is_in_the_trail(desk):
    ana, browser = desk.user("ana"), Client()
    ana.set_password("known")
    ana.save()
    TOTP.activate(ana, generate_totp_secret())
    browser.post(reverse("account_login"), {"login": "ana", "password": "known"})

    browser.post(reverse("mfa_authenticate"), {"code": "wrong"})

    assert Entry.objects.latest("pk").sentence == "refused a sign-in as ana: wrong code"

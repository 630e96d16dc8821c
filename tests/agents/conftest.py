import pytest

from approvals.models import Proposal
from tests.helpers import CONFIG


@pytest.fixture
def armed(desk, target):
    """The investigator may propose the wipe, and a real target would carry it out."""
    proposers = [*CONFIG["actions"][0]["proposers"], "agents"]
    desk.change_action(http={"url": target.url}, proposers=proposers)
    desk.switch(learned_closing=True)
    return desk


@pytest.fixture
def reaches_a_person(armed, target):
    """Checks that a case is before people, and that nothing ran."""

    def check(case):
        armed.work()
        waiting = armed.call("ana", "/cases?state=open").json()["items"]
        assert case.pk in [each["id"] for each in waiting]
        assert target.calls == []
        assert not Proposal.objects.filter(attempts__gt=0).exists()
        assert armed.browser("ana").get(f"/cases/{case.pk}/").status_code == 200

    return check

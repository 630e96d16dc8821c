import pytest
from django.contrib.auth.models import Group

from approvals import selectors
from approvals.models import Proposal
from triage import rights
from triage.models import Queue

pytestmark = pytest.mark.by_database


def test_each_page_has_what_its_reader_may_see_however_old(desk, monkeypatch):
    monkeypatch.setattr(selectors, "REACH", 2)
    ids = [desk.propose(arguments={"host": f"pc-{n}"}).json()["id"] for n in range(16)]
    olga, proposals = desk.user("olga"), Proposal.objects.in_bulk()
    # One by each way in, and one by two of them.
    Proposal.objects.filter(pk=ids[0]).update(queue=Queue.objects.get(name="uptime"))
    Proposal.objects.filter(pk__in=[ids[1], ids[9]]).update(proposer=olga)
    for pk in ids[3], ids[9], ids[14]:
        proposals[pk].reached.add(Group.objects.get(name="operators"))
    proposals[ids[4]].editors.add(olga)

    for name, number in ("olga", 6), ("sam", 16), ("ana", 16), ("max", 0):
        user = desk.user(name)
        visible = selectors.visible_to(user.pk, rights.ids_of(user)).order_by("-pk")
        assert visible.count() == number
        for before in None, *ids:
            for but in [], [ids[3], ids[14]]:
                wanted = visible.filter(pk__lt=before or ids[-1] + 1).exclude(pk__in=but)
                assert selectors.latest(user, 3, before=before, but=but) == list(wanted[:3])

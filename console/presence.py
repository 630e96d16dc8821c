"""Keeps two people from being handed the same case. It is a courtesy; versions are the guard."""

from datetime import datetime, timedelta

from django.db.models import QuerySet

from accounts.models import User
from common import bulk, clock
from common.prepared import prepared
from console.models import Presence

# An open page says that it is there three times as often.
LASTS = timedelta(seconds=45)
MOVED = "(user_id) DO UPDATE SET case_id = excluded.case_id, at = excluded.at"


def note(user: User, case_id: int) -> None:
    row = (user.pk, case_id, clock.now())
    bulk.insert(Presence, ["user", "case_id", "at"], [row], on_conflict=MOVED)


def of_others(user: User) -> dict[int, str]:
    """The cases that others have open, each with one of their names."""
    found = _since(clock.now() - LASTS, user.pk)
    return {case_id: full_name or name for case_id, full_name, name in found}


@prepared
def _since(moment: datetime, but_user_id: int) -> QuerySet[Presence, tuple[int, str, str]]:
    rows = Presence.objects.filter(at__gt=moment).exclude(user=but_user_id)
    return rows.values_list("case_id", "user__full_name", "user__username")

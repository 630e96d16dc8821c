"""Keeps two people from being handed the same case. It is a courtesy; versions are the guard."""

from datetime import timedelta

from accounts.models import User
from common import bulk, clock
from console.models import Presence

# An open page says that it is there three times as often.
LASTS = timedelta(seconds=45)
MOVED = "(user_id) DO UPDATE SET case_id = excluded.case_id, at = excluded.at"


def note(user: User, case_id: int) -> None:
    row = (user.pk, case_id, clock.now())
    bulk.insert(Presence, ["user", "case_id", "at"], [row], on_conflict=MOVED)


def of_others(user: User) -> dict[int, str]:
    """The cases that others have open, each with one of their names."""
    rows = Presence.objects.filter(at__gt=clock.now() - LASTS).exclude(user=user)
    found = rows.values_list("case_id", "user__full_name", "user__username")
    return {case_id: full_name or name for case_id, full_name, name in found}

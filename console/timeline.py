from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

from django.db.models import F, OuterRef, Q, QuerySet, Subquery
from django.db.models.lookups import IsNull

from accounts.models import User, users_by_id
from common.newest import newest_ids
from common.prepared import prepared, replanned
from console import words
from trail.models import Entry
from triage import audits, rights


@dataclass(frozen=True)
class Line:
    entry: Entry
    actor: User | None
    why: str

    @property
    def sentence(self) -> str:
        return words.sentence(self.entry)


def lines(entries: Iterable[Entry]) -> list[Line]:
    """Entries with their actors. Select their `note` with them."""
    entries = list(entries)
    users = users_by_id(entry.actor_id for entry in entries)
    return [
        Line(entry, users.get(entry.actor_id), entry.note.text if hasattr(entry, "note") else "")
        for entry in entries
    ]


def visible_entries(user: User) -> QuerySet[Entry]:
    """Not those of a case that `user` has yet to audit, which would say why it closed."""
    entries = _unblinded(user)
    return entries if user.sees_whole_desk else entries.filter(queue_id__in=rights.ids_of(user))


def newest(user: User, wanted: Q, most: int) -> list[Line]:
    """Of the visible entries."""
    entries = _unblinded(user).filter(wanted)
    if user.sees_whole_desk:
        return lines(_with_ids(list(entries.order_by("-pk").values_list("pk", flat=True)[:most])))
    return lines(_with_ids(newest_ids(entries, rights.ids_of(user), most)))


@prepared
def _with_ids(ids: Collection[int]) -> QuerySet[Entry]:
    return Entry.objects.filter(pk__among=ids).select_related("note").order_by("-pk")


def _unblinded(user: User) -> QuerySet[Entry]:
    if not rights.supervised_by(user):
        return Entry.objects.all()
    # Given NOT EXISTS, PostgreSQL may compare each entry with every audit.
    owed = audits.owed_by(user).filter(case=OuterRef("case_id"))
    return Entry.objects.filter(IsNull(Subquery(owed.values("pk")[:1]), True))


def latest(limit: int, about: Literal["case", "proposal"], ids: Sequence[int]) -> list[Line]:
    """The last entries about some cases or proposals, oldest first."""
    if len(ids) == 1:
        return lines(_about_one(ids[0], about=about, limit=limit))[::-1]
    return lines(_about_many(ids, about=about, limit=limit))[::-1]


def _newest(limit: int, subject: dict[str, object]) -> QuerySet[Entry]:
    return Entry.objects.filter(**subject).select_related("note").order_by("-pk")[:limit]


@prepared
def _about_one(id: int, *, about: str, limit: int) -> QuerySet[Entry]:
    return _newest(limit, {f"{about}_id": id})


@replanned
def _about_many(ids: Collection[int], *, about: str, limit: int) -> QuerySet[Entry]:
    """The newest are chosen from an index, so that no other is read."""
    entries = Entry.objects.filter(**{f"{about}_id__among": ids}).annotate(unindexed=F("pk") + 0)
    return _newest(limit, {"pk__in": entries.order_by("-unindexed").values("pk")[:limit]})

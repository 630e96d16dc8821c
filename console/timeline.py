from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import User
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
    users = User.objects.in_bulk({entry.actor_id for entry in entries} - {None})
    return [
        Line(entry, users.get(entry.actor_id), entry.note.text if hasattr(entry, "note") else "")
        for entry in entries
    ]


def visible_entries(user: User) -> QuerySet[Entry]:
    """Not those of a case that `user` has yet to audit, which would say why it closed."""
    entries = Entry.objects.exclude(Exists(audits.owed_by(user).filter(case=OuterRef("case_id"))))
    if user.sees_whole_desk:
        return entries
    return entries.filter(queue_id__in=[queue.pk for queue in rights.queues_of(user)])


def latest(limit: int, **subject: object) -> list[Line]:
    """The last entries about a case or a proposal, oldest first."""
    entries = Entry.objects.filter(**subject).select_related("note").order_by("-pk")[:limit]
    return lines(entries)[::-1]

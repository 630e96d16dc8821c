"""Django's sessions in the database. Every page reads one, so that query is prepared."""

from datetime import datetime
from typing import Any

from django.contrib.sessions.backends import db
from django.contrib.sessions.models import Session
from django.db.models import QuerySet
from django.utils import timezone

from common.prepared import prepared


class SessionStore(db.SessionStore):
    def load(self) -> dict[str, Any]:
        found = _unexpired(self.session_key or "", timezone.now())
        # Django's own drops a key that is unknown, so that nobody can choose theirs.
        return self.decode(found[0]) if found else super().load()


@prepared
def _unexpired(key: str, now: datetime) -> QuerySet[Session, str]:
    sessions = Session.objects.filter(session_key=key, expire_date__gt=now)
    return sessions.values_list("session_data", flat=True)

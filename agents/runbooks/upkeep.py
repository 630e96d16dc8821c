"""Syncs every declared folder, and indexes what has changed."""

from datetime import datetime, timedelta

from django.conf import settings
from django.core.cache import cache

from agents.declared import FolderSpec
from agents.models import Runbook
from agents.runbooks import indexing, library
from common import clock
from common.errors import Invalid

FAULTS = "runbook-folder-faults"
# Looking at every file takes about 50 ms for a thousand, too much for each sweep of an idle desk.
CATCH_UP_EVERY = timedelta(minutes=1)
# When this process last caught up, and the folders that were then declared.
_last: tuple[datetime, dict[str, FolderSpec]] | None = None


def step() -> bool:
    """Index what people have uploaded, and now and then catch up. Says whether any was indexed."""
    global _last
    now, folders = clock.now(), FolderSpec.all()
    if _last and _last[1] == folders and _last[0] <= now < _last[0] + CATCH_UP_EVERY:
        return bool(indexing.index(Runbook.objects.filter(indexed_with=None)))
    _last = now, folders
    return bool(catch_up())


def catch_up() -> int:
    """Returns how many runbooks were indexed."""
    found = {}
    for spec in FolderSpec.all().values():
        try:
            library.sync(spec)
        except Invalid as refusal:
            found[spec.name] = str(refusal)
    if found != faults():
        cache.set(FAULTS, found, timeout=None)
    return indexing.index(Runbook.objects.exclude(indexed_with=settings.SEMANTIC_MODEL))


def faults() -> dict[str, str]:
    """Why each folder that could not be synced last time could not."""
    return dict(cache.get(FAULTS, {}))

"""Syncs every declared folder, and indexes what has changed."""

from django.core.cache import cache

from agents.declared import FolderSpec
from agents.runbooks import indexing, library
from common.errors import Invalid

FAULTS = "runbook folder faults"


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
    return indexing.index_changed()


def faults() -> dict[str, str]:
    """Why each folder that could not be synced last time could not."""
    return dict(cache.get(FAULTS, {}))

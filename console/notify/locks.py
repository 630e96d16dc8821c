from contextlib import AbstractContextManager

from django.urls import reverse

from common.locks import exclusive


def exclusive_with_links(name: str) -> AbstractContextManager[None]:
    """A worker's first link imports every view, and SQLite's writers must not wait for that."""
    reverse("healthz")
    return exclusive(name)

"""What only the config file may say. Whoever can apply a file has the machine already; an
administrator in a browser must not come by its programs, its disk or its secrets.
"""

from collections.abc import Iterator
from urllib.parse import urlsplit

from django.conf import settings
from pydantic import BaseModel

from agents.declared import FolderSpec
from approvals.targets import McpServer, Python
from common.errors import Invalid
from common.specs import Item


def check(key: str, before: Item | None, after: Item) -> None:
    if before == after:
        return
    item = f"{key}.{after.name}"
    # The whole item is closed: a looser schema or another tool would change what the program gets.
    if place := program_in(before) or program_in(after):
        raise Invalid(
            f"{item}.{place}: only the config file declares or changes what runs a program."
        )
    if isinstance(after, FolderSpec) and after.folder != getattr(before, "folder", None):
        raise Invalid(f"{item}.folder: only the config file names a folder on this machine.")
    # An MCP server's tool that is called read-only gets the credential with nobody's approval.
    reads_more = set(getattr(after, "read_only", [])) - set(getattr(before, "read_only", []))
    kept = set() if reads_more else _credentials(before)
    for place, variable, url in _credentials(after) - kept:
        parts = urlsplit(url)
        origin = f"{parts.scheme}://{parts.netloc}" if url else ""
        if settings.OFFERED_CREDENTIALS.get(variable) != origin:
            offer = f"{variable}={origin}" if origin else variable
            raise Invalid(
                f"{item}.{place}: the browser cannot name a new credential, or send one to a new "
                f"address or tool. Use the config file, or add {offer} to "
                "WATCHDESK_OFFERED_CREDENTIALS."
            )


def program_in(spec: Item | None) -> str:
    """Where the item runs a program on this machine, if it does."""
    for path, part in _parts(spec):
        if isinstance(part, Python) or (isinstance(part, McpServer) and part.command):
            return ".".join(path)
    return ""


def _credentials(spec: Item | None) -> set[tuple[str, str, str]]:
    """Each variable that it names, with its place and the URL beside it."""
    return {
        (".".join([*path, name]), variable, getattr(part, "url", None) or "")
        for path, part in _parts(spec)
        for name, variable in part
        if name.endswith("_env") and variable
    }


def _parts(value: object, *path: str) -> Iterator[tuple[tuple[str, ...], BaseModel]]:
    if isinstance(value, BaseModel):
        yield path, value
        value = dict(value)
    if isinstance(value, dict | list):
        for name, part in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _parts(part, *path, str(name))

"""Groups exist by being named, so a mistyped name is no error: it is a group with nobody in it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from accounts.models import AGENTS
from watchdesk.config.catalog import SECTIONS
from watchdesk.config.schema import Config
from watchdesk.doctor.results import Result, note

REMEDY = "Correct its name, or give it to a user or under sso_groups."
NAMED_IN = {
    "queues": ("analysts", "supervisors", "auditors"),
    "sources": ("senders",),
    "actions": ("proposers",),
    "tools": ("groups",),
}


def empty_groups(config: Config | None = None, *, prune: bool = False) -> Iterator[Result]:
    """On the desk as it is, or as it would be with `config` applied."""

    def items(key: str) -> list[Any]:
        section = SECTIONS[key]
        spared = section.spared()
        kept = [each for each in section.current() if not prune or each.name in spared]
        return list({each.name: each for each in [*kept, *getattr(config, key, [])]}.values())

    filled = {group for each in items("users") + items("sso_groups") for group in each.groups}
    places = defaultdict(list)
    for key in NAMED_IN:
        for item in items(key):
            for field, groups in _named_by(key, item).items():
                for group in groups - filled:
                    places[group].append(f"{key}.{item.name}.{field}")
    for group, where in sorted(places.items()):
        found = f"The group {group} has no member and no single sign-on mapping"
        yield note(f"{found} ({', '.join(where)}).", REMEDY)


def _named_by(key: str, item: Any) -> dict[str, set[str]]:
    named = {field: set(getattr(item, field) or []) for field in NAMED_IN[key]}
    if key in ("actions", "tools"):
        named = {field: groups - {AGENTS} for field, groups in named.items()}
        named["approval"] = set(item.approval.groups())
    if key == "actions":
        named["policies"] = {group for policy in item.policies for group in policy.groups()}
    return named

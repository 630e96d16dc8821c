"""Makes the desk match a config: all of it, or nothing."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import Q

from accounts.models import User
from agents.tools import servers
from approvals import oversight, policies
from approvals.models import Action
from common.errors import Conflict, Invalid
from common.specs import Item
from common.text import count, sha256
from console.models import Channel
from trail import services as trail
from trail.events import Event
from triage import autonomy, lifecycle, reviews
from triage.models import Asset, Queue, Rule, Source
from watchdesk.config import (
    agent_sections,
    browser_limits,
    sections,
    triage_sections,
)
from watchdesk.config.catalog import SECTIONS
from watchdesk.config.schema import AssetSpec, Config

SIGNS = {Event.CONFIG_ADDED: "+", Event.CONFIG_CHANGED: "~", Event.CONFIG_REMOVED: "-"}


@dataclass(frozen=True)
class Change:
    event: Event
    kind: str
    name: str
    details: Sequence[str] = ()

    def __str__(self) -> str:
        return "\n    ".join([f"{SIGNS[self.event]} {self.kind} {self.name}", *self.details])


def apply(
    config: Config, *, prune: bool = False, dry_run: bool = False, actor: User | None = None
) -> list[Change]:
    with _changing_the_desk(dry_run, actor) as changes:
        for key, section in SECTIONS.items():
            changes += _match(section, getattr(config, key), prune)
    return changes


def apply_one(
    key: str, name: str, spec: Item | None, *, seen: str, actor: User, dry_run: bool = False
) -> list[Change]:
    """An administrator's change in the browser. With no `spec`, the item is removed.

    `seen` is the `version_of` the item as they were shown it.
    """
    section = SECTIONS[key]
    with _changing_the_desk(dry_run, actor) as changes:
        before = section.named(name)
        if version_of(before) != seen:
            raise Conflict(
                f"Someone changed or removed {name} after you opened it. Nothing was applied."
                if seen
                else f"{key}.{name}.name: this name is taken."
            )
        if spec is None:
            section.require_removable(name)
        else:
            browser_limits.check(key, before, spec)
            if before is None:
                section.require_free(name)
        have = [before] if before else []
        changes += _reconcile(section, have, [spec] if spec else [], [] if spec else [name])
    return changes


def version_of(spec: Item | None) -> str:
    return sha256(spec.model_dump_json()) if spec else ""


def load_assets(
    assets: Sequence[AssetSpec],
    *,
    prune: bool = False,
    dry_run: bool = False,
    actor: User | None = None,
) -> tuple[list[Change], list[str]]:
    """Also returns the names that were skipped because the config file declares them."""
    with _applying(dry_run, actor) as changes:
        declared = set(Asset.objects.filter(from_table=False).values_list("name", flat=True))
        others = [asset for asset in assets if asset.name not in declared]
        changes += _match(triage_sections.Assets(from_table=True), others, prune)
    return changes, [asset.name for asset in assets if asset.name in declared]


def report(changes: Sequence[Change], *, dry_run: bool) -> str:
    total = f"{count(len(changes), 'change')} {'would be applied' if dry_run else 'applied'}."
    return "\n".join([*map(str, changes), total]) if changes else "No changes."


@contextmanager
def _changing_the_desk(dry_run: bool, actor: User | None) -> Iterator[list[Change]]:
    with _applying(dry_run, actor) as changes, oversight.watching(actor):
        yield changes
        servers.offer_writes()
        _check_the_whole()
        agent_sections.check()


@contextmanager
def _applying(dry_run: bool, actor: User | None = None) -> Iterator[list[Change]]:
    changes: list[Change] = []
    with lifecycle.changing_cases():
        yield changes
        trail.record(
            *(
                trail.draft(
                    c.event, actor=actor, why="\n".join(c.details), kind=c.kind, name=c.name
                )
                for c in changes
            )
        )
        if any(change.kind in ("rule", "asset") for change in changes):
            reviews.ask(reviews.Of.DESK, "")
            for queue in Queue.objects.all():
                autonomy.stop_absorbing(queue.pk)
        transaction.set_rollback(dry_run)


def _match(section: sections.Section[Any], wanted: Sequence[Any], prune: bool) -> list[Change]:
    current = section.current()
    left_out = {spec.name for spec in current} - {spec.name for spec in wanted}
    return _reconcile(
        section, current, wanted, sorted(left_out - section.spared()) if prune else []
    )


def _reconcile(
    section: sections.Section[Any], current: Sequence[Item], wanted: Sequence[Item], gone: list[str]
) -> list[Change]:
    have = {spec.name: spec.model_dump(mode="json") for spec in current}
    changes = [Change(Event.CONFIG_REMOVED, section.kind, name) for name in gone]
    differing = []
    for spec in wanted:
        before, after = have.get(spec.name), spec.model_dump(mode="json")
        if before is None:
            _, *given = sections.given(spec).items()
            details = [f"{key}: {_show(value)}" for key, value in given]
            changes.append(Change(Event.CONFIG_ADDED, section.kind, spec.name, details))
        elif before != after:
            details = list(_differences(before, after))
            changes.append(Change(Event.CONFIG_CHANGED, section.kind, spec.name, details))
        else:
            continue
        differing.append(spec)
    section.remove(gone)
    section.write(differing)
    return changes


def _check_the_whole() -> None:
    """What no item shows alone, since a change to one can break another."""
    queues = list(Queue.objects.all())
    if removed := [queue for queue in queues if not queue.is_active]:
        _require_unused(removed)
    if len(desks := [queue for queue in queues if queue.is_front_desk and queue.is_active]) > 1:
        raise Invalid(f"Only one queue can be the front desk, not {' and '.join(map(str, desks))}.")
    unfit = Q(owner__is_service=True) | Q(owner__is_active=False)
    if rule := Rule.objects.filter(unfit, is_active=True, from_config=True).first():
        raise Invalid(f"rules.{rule}.owner: a rule needs a person to own it, not {rule.owner}.")
    signers = policies.Signers()
    for action in Action.objects.filter(is_active=True, server=""):
        for policy in signers.policies(action):
            # Past its rate limit, one that needs no decision needs one.
            quorum = max(1, policy.quorum)
            if (people := len(signers.of(policy.groups()))) < quorum:
                raise Invalid(
                    f"actions.{action}.approval: a quorum of {quorum} can never be met. "
                    f"Its steps reach {count(people, 'approver')}, not counting service accounts."
                )


def _require_unused(removed: Sequence[Queue]) -> None:
    for model in Source, Rule, Action, Channel:
        if stray := model.objects.filter(is_active=True, queue__in=removed).first():
            kind = model._meta.verbose_name
            raise Invalid(f"The {kind} {stray} needs the queue {stray.queue}, which is removed.")


def _differences(before: Any, after: Any, *path: str) -> Iterator[str]:
    if isinstance(before, dict) and isinstance(after, dict) and before.keys() == after.keys():
        for key in after:
            yield from _differences(before[key], after[key], *path, key)
    elif before != after:
        yield f"{'.'.join(path)}: {_show(before)} -> {_show(after)}"


def _show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

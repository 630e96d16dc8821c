"""Makes the desk match a config: all of it, or nothing."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from django.db import transaction

from accounts.models import User
from agents.declared import AgentSpec, BudgetSpec, PriceSpec
from agents.tools import servers
from approvals import oversight, policies
from approvals.models import Action
from common.errors import Invalid
from common.text import count
from console.models import Channel
from trail import services as trail
from trail.events import Event
from triage import lifecycle
from triage.models import Asset, Queue, Rule, Source
from watchdesk.config import agent_sections, sections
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


def apply(config: Config, *, prune: bool = False, dry_run: bool = False) -> list[Change]:
    with _applying(dry_run) as changes, oversight.watching():
        changes += _match(sections.Users(), config.users, prune)
        changes += _match(sections.Queues(), config.queues, prune)
        changes += _match(sections.Sources(), config.sources, prune)
        changes += _match(sections.Assets(from_table=False), config.assets, prune)
        changes += _match(sections.Rules(), config.rules, prune)
        changes += _match(sections.Actions(), config.actions, prune)
        changes += _match(sections.Channels(), config.channels, prune)
        changes += _match(agent_sections.Tools(), config.tools, prune)
        changes += _match(agent_sections.Folders(), config.runbooks, prune)
        changes += _match(agent_sections.Declarations(AgentSpec), config.agents, prune)
        changes += _match(agent_sections.Declarations(PriceSpec), config.prices, prune)
        changes += _match(agent_sections.Declarations(BudgetSpec), config.budgets, prune)
        servers.offer_writes()
        _check_the_whole()
        agent_sections.check()
    return changes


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
        changes += _match(sections.Assets(from_table=True), others, prune)
    return changes, [asset.name for asset in assets if asset.name in declared]


def report(changes: Sequence[Change], *, dry_run: bool) -> str:
    total = f"{count(len(changes), 'change')} {'would be applied' if dry_run else 'applied'}."
    return "\n".join([*map(str, changes), total]) if changes else "No changes."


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
            lifecycle.judge_again(lifecycle.waiting())
        transaction.set_rollback(dry_run)


def _match(section: sections.Section[Any], wanted: Sequence[Any], prune: bool) -> list[Change]:
    have = {spec.name: spec.model_dump(mode="json") for spec in section.current()}
    gone = sorted(have.keys() - {s.name for s in wanted} - section.spared()) if prune else []
    changes = [Change(Event.CONFIG_REMOVED, section.kind, name) for name in gone]
    differing = []
    for spec in wanted:
        before, after = have.get(spec.name), spec.model_dump(mode="json")
        if before is None:
            given = spec.model_dump(mode="json", exclude_defaults=True, exclude={"name"})
            details = [f"{key}: {_show(value)}" for key, value in given.items()]
            changes.append(Change(Event.CONFIG_ADDED, section.kind, spec.name, details))
        elif before != after:
            keys = [key for key in after if before[key] != after[key]]
            details = [f"{key}: {_show(before[key])} -> {_show(after[key])}" for key in keys]
            changes.append(Change(Event.CONFIG_CHANGED, section.kind, spec.name, details))
        else:
            continue
        differing.append(spec)
    section.remove(gone)
    section.write(differing)
    return changes


def _check_the_whole() -> None:
    """What no item shows alone, since a change to one can break another."""
    for model in Source, Rule, Action, Channel:
        if stray := model.objects.filter(is_active=True, queue__is_active=False).first():
            kind = model._meta.verbose_name
            raise Invalid(f"The {kind} {stray} needs the queue {stray.queue}, which is removed.")
    if len(desks := Queue.objects.filter(is_front_desk=True, is_active=True)) > 1:
        raise Invalid(f"Only one queue can be the front desk, not {' and '.join(map(str, desks))}.")
    for rule in Rule.objects.filter(is_active=True, from_config=True).select_related("owner"):
        if rule.owner.is_service or not rule.owner.is_active:
            raise Invalid(f"rules.{rule}.owner: a rule needs a person to own it, not {rule.owner}.")
    for action in Action.objects.filter(is_active=True, server=""):
        for declared in action.definition.all_policies:
            # Past its rate limit, one that needs no decision needs one.
            quorum, policy = max(1, declared.quorum), policies.with_approvers(declared, action)
            if (people := policies.signers(policy.groups()).count()) < quorum:
                raise Invalid(
                    f"actions.{action}.approval: a quorum of {quorum} can never be met. "
                    f"Its steps reach {count(people, 'approver')}, not counting service accounts."
                )


def _show(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)

"""Answers "what do we know about this?".

It may not decide whether a case is noise, nor guess that an unlisted asset matters little. It
looks only within the case's own queue, because all who work that queue will read its finding.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from agents.contracts import Agent
from agents.enricher.contract import Enrichment
from agents.models import Status
from common.text import count
from triage import context
from triage.assets import AssetFact, Inventory
from triage.models import Case
from triage.vocabulary import ENTITIES_PER_CASE


@dataclass(frozen=True)
class Facts:
    assets: Sequence[AssetFact]
    history: context.History
    related: Sequence[int]
    # An alert named more entities than were read, and one of the rest may be critical.
    is_cut: bool


def gather(cases: Sequence[Case]) -> dict[int, Facts]:
    named = [case.entity_list for case in cases]
    inventory = Inventory(chain(*named))
    histories, related = context.histories(cases), context.related(cases)
    return {
        case.pk: Facts(
            inventory.of(entities),
            histories[case.pk],
            related[case.pk],
            is_cut=len(entities) > ENTITIES_PER_CASE,
        )
        for case, entities in zip(cases, named, strict=True)
    }


def answer(facts: Facts) -> Enrichment:
    sentences = [_asset(facts.assets[0]), _history(facts.history), _related(facts.related)]
    reason = "seen_before" if facts.history.anywhere.cases else "first_seen"
    return Enrichment(
        status=Status.PARTIAL if facts.is_cut else Status.ANSWERED,
        reason="too_many_entities" if facts.is_cut else reason,
        summary=" ".join(filter(None, sentences)),
        assets=tuple(facts.assets),
        history=facts.history,
        related=tuple(facts.related),
    )


def _asset(asset: AssetFact) -> str:
    if not asset.listed:
        return f"{asset.name or 'Its asset'} is not listed, so it counts as medium."
    owner = f", owned by {asset.owner}" if asset.owner else ""
    return f"{asset.name} is of {asset.criticality.label} importance{owner}."


def _history(history: context.History) -> str:
    before = history.anywhere
    if not before.cases:
        return "Never seen before."
    here = f"{history.here.cases:,} of them here" if history.here.cases else "never here"
    said = ", ".join(
        f"{verdict} {count(n, 'time')}" for verdict, n in sorted(before.verdicts.items())
    )
    return f"Seen in {count(before.cases, 'other case')}, {here}" + (
        f"; called {said}." if said else "."
    )


def _related(related: Sequence[int]) -> str:
    more = " or more" if len(related) == context.RELATED_LIMIT else ""
    return f"{count(len(related), 'case')}{more} nearby on the same entities." if related else ""


ENRICHER = Agent("enricher", "What do we know about this?", Enrichment, gather, answer, True)

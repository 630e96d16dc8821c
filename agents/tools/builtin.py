"""The desk's own tools. Each answers one question, from the queues in its scope."""

import json
from datetime import timedelta
from typing import Any

from django.db.models import QuerySet

from agents.runbooks import search
from agents.runtime.masking import masked
from agents.tools.base import Arguments, Scope, Tool, takes
from common.text import shorten
from trail.events import Event
from trail.models import Entry
from triage.assets import AssetFact, Inventory
from triage.models import Alert, Case, Sighting
from triage.placing import hour_of
from triage.search import newest
from triage.vocabulary import Entity

LISTED = 15
ALERTS_SHOWN = 4
# So that one large original cannot push the others, or the case's own facts, past the cut.
ORIGINAL_SHOWN = 2_000
WORDS = {"type": "string", "minLength": 1, "maxLength": 300}


def brief(case: Case, *, hide_verdict: bool = False) -> dict[str, Any]:
    """What every run is first told."""
    facts = _case(case, hide_verdict) | {"queue": case.queue.name}
    if case.is_request:
        said = case.request.messages.values_list("author__username", "text")
        return facts | {
            "request": case.request.text,
            "messages": [] if hide_verdict else list(said),
        }
    # A guard can be a person's verdict, or follow from it.
    if not hide_verdict:
        facts["kept_open_because"] = case.get_guard_display() or "No rule or pattern covers it."
    return facts | {
        "assets": [_asset(each) for each in Inventory(case.entity_list).of(case.entity_list)],
        "latest_alerts": list(map(_alert, case.alerts.order_by("-joined", "-pk")[:ALERTS_SHOWN])),
    }


def asset(arguments: Arguments, scope: Scope) -> object:
    entities = [Entity("host", arguments["name"])]
    found = Inventory(entities).of(entities)[0]
    return _asset(found) if found.listed else None


def related_alerts(arguments: Arguments, scope: Scope) -> object:
    if scope.case is None:
        return None
    reach = timedelta(hours=arguments["hours"])
    sightings = Sighting.objects.filter(
        entity=arguments["entity"].casefold(),
        queue__in=scope.queue_ids,
        hour__range=(hour_of(scope.case.first_seen - reach), hour_of(scope.case.last_seen + reach)),
    )
    cases = _others(scope).filter(pk__in=sightings.values("case"))
    return _listing(cases.order_by("-priority", "-last_seen"), scope)


def similar_cases(arguments: Arguments, scope: Scope) -> object:
    cases = _others(scope).filter(verdict_at__isnull=False)
    if scope.as_of:
        cases = cases.filter(verdict_at__lt=scope.as_of)
    if words := arguments.get("words", "").strip():
        return _listing(newest(cases, words, LISTED + 1), scope)
    alike = cases.filter(pattern=scope.case.pattern if scope.case else "")
    return _listing(alike.order_by("-verdict_at"), scope)


def search_runbooks(arguments: Arguments, scope: Scope) -> object:
    return [hit.for_a_model() for hit in search.search(arguments["query"], scope.queue_ids)]


def _others(scope: Scope) -> QuerySet[Case]:
    cases = Case.objects.filter(queue__in=scope.queue_ids)
    if scope.as_of:
        cases = cases.filter(started_at__lte=scope.as_of)
    return cases.exclude(pk=scope.case.pk) if scope.case else cases


def _listing(cases: QuerySet[Case], scope: Scope) -> object:
    found = list(cases[: LISTED + 1])
    verdicts = Entry.objects.filter(case_id__in=[c.pk for c in found], event=Event.CASE_VERDICT)
    notes = dict(verdicts.order_by("pk").values_list("case_id", "note__text"))
    rows = []
    for case in found[:LISTED]:
        is_later = bool(scope.as_of and (not case.verdict_at or case.verdict_at >= scope.as_of))
        note = {"note": shorten(text, 300)} if (text := notes.get(case.pk)) and not is_later else {}
        rows.append(_case(case, is_later) | note)
    return rows and {"there_are_more": len(found) > LISTED, "cases": rows}


def _case(case: Case, hide_verdict: bool) -> dict[str, Any]:
    facts = {
        "case": case.pk,
        "title": case.title,
        "severity": case.get_severity_display(),
        "entities": [f"{kind} {value}" for kind, value in case.entities[:LISTED]],
        "alerts": case.alert_count,
        "from": case.first_seen,
        "to": case.last_seen,
    }
    return facts if hide_verdict else facts | {"verdict_of_a_person": case.verdict or "none yet"}


def _asset(fact: AssetFact) -> dict[str, Any]:
    known = {"criticality": fact.criticality.label, "owner": fact.owner}
    return {"name": fact.name} | (known if fact.listed else {"listed": False})


def _alert(alert: Alert) -> dict[str, Any]:
    # Masked while its keys can still be told from its values.
    original = json.dumps(masked(json.loads(alert.original)), ensure_ascii=False)
    return {
        "time": alert.occurred_at,
        "state": "resolved" if alert.is_resolved else "firing",
        "description": shorten(masked(alert.description), 500),
        "original": shorten(original, ORIGINAL_SHOWN)
        if len(original) > ORIGINAL_SHOWN
        else json.loads(original),
    }


TOOLS = [
    Tool(
        "asset",
        "Who owns this host, address or account, and how critical is it?",
        takes(name=WORDS),
        asset,
        {"type": "object", "required": ["name", "criticality", "owner"]},
    ),
    Tool(
        "related_alerts",
        "What else happened on one entity, within so many hours of this case? Give the entity's "
        "value alone, such as web-1.",
        takes(entity=WORDS, hours={"type": "integer", "minimum": 1, "maximum": 168}),
        related_alerts,
        {"type": "object", "required": ["cases"]},
    ),
    Tool(
        "similar_cases",
        "What did people say of earlier cases like this one? With no words, those with the same "
        "title; with words, recent ones that contain them all.",
        {"type": "object", "properties": {"words": {"type": "string", "maxLength": 300}}},
        similar_cases,
        {"type": "object", "required": ["cases"]},
    ),
    Tool(
        "search_runbooks",
        "What do the team's runbooks say about this? Gives the best passages.",
        takes(query=WORDS),
        search_runbooks,
        {"type": "array", "items": {"required": ["runbook", "text"]}},
    ),
]

"""Whether a change to a case is one that its queue wants investigated."""

from triage import conditions
from triage.assets import AssetFact, Inventory
from triage.lookups import Lookups
from triage.models import Case, Queue
from triage.vocabulary import Change

# Unless a trigger names `change`, it only narrows these.
USUAL = Change.QUEUED | Change.REOPENED | Change.WORSENED
OF_AN_ALERT = ("description", "time", "fields")
EXAMPLE = {name: value for name, value in conditions.EXAMPLE.items() if name not in OF_AN_ALERT}
EXAMPLE |= {"change": "queued", "alerts": 1, "guard": "", "verdict": ""}


def wakes(case: Case, queue: Queue) -> bool:
    changes = Change(case.changes)
    if not queue.investigate_when:
        return bool(changes & USUAL)
    condition, entities = conditions.compiled(queue.investigate_when), case.entity_list
    values = conditions.variables(
        title=case.title,
        severity=case.severity,
        source=case.source.name if case.source else "",
        entities=entities,
        asset=Inventory(entities).of(entities)[0] if condition.reads("asset") else AssetFact(""),
        lookups=Lookups([case]).of(entities, case.pk) if condition.reads("lookups") else None,
    )
    values |= {"alerts": case.alert_count, "guard": case.guard, "verdict": case.verdict}
    try:
        return any(
            condition.holds(values | {"change": str(change.name).lower()})
            for change in (changes if condition.reads("change") else changes & USUAL)
        )
    except conditions.ConditionError:
        return False

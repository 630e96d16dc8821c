from triage.models.cases import Alert, Audit, Case, DeadLetter, Sighting, Tally
from triage.models.desk import Asset, AssetName, Queue, Rule, Source, SourceToken

__all__ = [
    "Alert",
    "Asset",
    "AssetName",
    "Audit",
    "Case",
    "DeadLetter",
    "Queue",
    "Rule",
    "Sighting",
    "Source",
    "SourceToken",
    "Tally",
]

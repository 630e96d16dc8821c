from triage.models.cases import Alert, Case, DeadLetter, Sighting, Tally
from triage.models.closing import Audit, Closings, Lesson, Standing
from triage.models.desk import Asset, AssetName, Queue, Rule, RuleVersion, Source, SourceToken
from triage.models.intake import Bookmark, FollowedLog, MappingVersion
from triage.models.requests import Message, Request, RoutingExample

__all__ = [
    "Alert",
    "Asset",
    "AssetName",
    "Audit",
    "Bookmark",
    "Case",
    "Closings",
    "DeadLetter",
    "FollowedLog",
    "Lesson",
    "MappingVersion",
    "Message",
    "Queue",
    "Request",
    "RoutingExample",
    "Rule",
    "RuleVersion",
    "Sighting",
    "Source",
    "SourceToken",
    "Standing",
    "Tally",
]

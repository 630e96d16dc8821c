from triage.models.alerts import Alert, DeadLetter
from triage.models.cases import IN_A_LINE, Case, MoreText, Sighting, Tally
from triage.models.closing import Audit, Closings, Lesson, Review, Standing
from triage.models.desk import Asset, AssetName, Queue, Rule, RuleVersion, Source, SourceToken
from triage.models.figures import Figure, Intake
from triage.models.intake import Bookmark, FollowedLog, MappingVersion, SeenFile
from triage.models.lookups import Lookup
from triage.models.requests import Message, Request, RoutingExample
from triage.models.search import ChangedText, SearchBlock, SearchPosting

__all__ = [
    "IN_A_LINE",
    "Alert",
    "Asset",
    "AssetName",
    "Audit",
    "Bookmark",
    "Case",
    "ChangedText",
    "Closings",
    "DeadLetter",
    "Figure",
    "FollowedLog",
    "Intake",
    "Lesson",
    "Lookup",
    "MappingVersion",
    "Message",
    "MoreText",
    "Queue",
    "Request",
    "Review",
    "RoutingExample",
    "Rule",
    "RuleVersion",
    "SearchBlock",
    "SearchPosting",
    "SeenFile",
    "Sighting",
    "Source",
    "SourceToken",
    "Standing",
    "Tally",
]

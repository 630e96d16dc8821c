from agents.models.declarations import Declaration, Slot, ToolState
from agents.models.findings import Finding, Status
from agents.models.runbooks import Passage, Posting, Question, Runbook
from agents.models.runs import Ending, Kind, Run, RunState, Spend, Step

__all__ = [
    "Declaration",
    "Ending",
    "Finding",
    "Kind",
    "Passage",
    "Posting",
    "Question",
    "Run",
    "RunState",
    "Runbook",
    "Slot",
    "Spend",
    "Status",
    "Step",
    "ToolState",
]

from typing import Any

from agents.models import Question, Runbook
from agents.runbooks import search, upkeep
from common.errors import Refusal
from common.text import count
from watchdesk.management.base import DeskCommand


class Command(DeskCommand):
    help = "Sync the runbook folders now, index what has changed, and report recall."

    def handle(self, *args: Any, **options: Any) -> None:
        indexed, runbooks = upkeep.catch_up(), list(Runbook.objects.defer("content"))
        lines = [f"Indexed {indexed:,} of {count(len(runbooks), 'runbook')}."]
        lines += [f"Unreadable: {each.name}. {each.error}" for each in runbooks if each.error]
        lines += [f"Stale: {each.name}" for each in runbooks if each.is_stale]
        if questions := list(Question.objects.all()):
            missed = [each.text for each in questions if not each.place]
            found = f"{len(questions) - len(missed):,} of {count(len(questions), 'question')}"
            lines.append(f"Recall: {found} find their runbook in the first {search.RESULTS}.")
            lines += [f"Not found: {text}" for text in missed]
        self.stdout.write("\n".join(lines))
        if faults := upkeep.faults():
            raise Refusal(" ".join(faults.values()))
